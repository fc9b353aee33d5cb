// Drives the console in headless Chromium. browser_test.go starts the servers, and runs this.
import assert from "node:assert/strict";
import process from "node:process";
import { after, test } from "node:test";
import { chromium, type Locator, type Page } from "playwright-core";

function setting(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set: run this through go test ./console`);
}

const open = setting("OPEN_CONSOLE");
/** This one's superuser has the password "secret". */
const locked = setting("LOCKED_CONSOLE");

const browser = await chromium.launch({ executablePath: setting("CHROMIUM"), args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

async function run(sql: string, server = open): Promise<void> {
  const headers = { "Content-Type": "application/json", Authorization: `Basic ${btoa("root:secret")}` };
  const reply = await fetch(`${server}/api/query`, { method: "POST", headers, body: JSON.stringify({ sql }) });
  assert.match(await reply.text(), /"done":true/);
}

async function produce(message: object | string): Promise<void> {
  await fetch(setting("PRODUCER"), { method: "POST", body: typeof message === "string" ? message : JSON.stringify(message) });
}

/** Tests a page, which must load once, ask nothing of any other server, and neither throw nor break its security policy. */
function scenario(name: string, url: string, steps: (page: Page) => Promise<void>): void {
  void test(name, async () => {
    const page = await browser.newPage({ reducedMotion: "reduce" });
    const faults: string[] = [];
    let loads = 0;
    page.on("load", () => loads++);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => line.type() === "error" && !line.text().startsWith("Failed to load resource") && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
    try {
      await page.goto(url);
      await steps(page);
      assert.deepEqual({ faults, loads }, { faults: [], loads: 1 });
    } catch (error) {
      throw new Error(`${String(error)}\n${faults.join("\n")}\nThe page says:\n${await page.locator("body").innerText()}`, { cause: error });
    } finally {
      await page.close();
    }
  });
}

const card = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });
const shows = (within: Locator | Page, text: string | RegExp): Promise<void> => within.getByText(text).first().waitFor();
const row = (within: Locator, cells: string): Locator => within.getByRole("row", { name: cells });

async function submit(page: Page, sql: string, keys = "Control+Enter"): Promise<void> {
  await page.getByRole("textbox", { name: "SQL" }).fill(sql);
  await page.keyboard.press(keys);
}

scenario("an empty database leads to a first view", open, async (page) => {
  await page.getByRole("link", { name: "Open it in the editor" }).click();
  await page.getByRole("button", { name: "Run" }).click();
  await shows(page, "INSERT 0 3");
  await page.getByRole("link", { name: "Pipeline" }).click();
  await card(page, "Pipeline").getByRole("link", { name: "totals" }).click();
  await row(card(page, "Live rows"), "mug 19.00").waitFor();
  await row(card(page, "Operators"), "Aggregate sum(price) group by item 3 2").waitFor();
  await shows(card(page, "SQL"), "GROUP BY item");
});

scenario("a row produced to Kafka appears with no reload, and then its retraction", open, async (page) => {
  await run(`CREATE SOURCE orders (item text, n int, at timestamptz, WATERMARK FOR at AS at) WITH (${setting("TOPIC_OPTIONS")}) FORMAT PLAIN ENCODE JSON;
    CREATE MATERIALIZED VIEW hourly AS SELECT window_end, count(*) FROM TUMBLE(orders, at, INTERVAL '1 hour') GROUP BY 1;
    CREATE MATERIALIZED VIEW sold AS SELECT item, sum(n) AS n FROM orders GROUP BY item`);
  await card(page, "Pipeline").getByRole("link", { name: "sold" }).click();
  await shows(card(page, "Live rows"), "No rows yet");
  await produce({ item: "kettle", n: 2, at: "2020-01-01T12:00:00Z" });
  await row(card(page, "Live rows"), "kettle 2").waitFor();
  await produce({ item: "kettle", n: 3, at: "2020-01-01T12:00:00Z" });
  await row(card(page, "Live rows"), "kettle 5").waitFor();
  assert.equal(await card(page, "Live rows").locator("tbody tr").count(), 1);
  await row(card(page, "Changes"), "−1 kettle 2").waitFor();
  await row(card(page, "Changes"), "+1 kettle 5").waitFor();
});

scenario("markup in names, values and errors is shown as text, and each problem with its cause", open, async (page) => {
  const name = `<b id=x>it's "/%#</b>`;
  const value = "<img id=x src=x>";
  const quoted = `"${name.replaceAll('"', '""')}"`;
  await run(`CREATE MATERIALIZED VIEW ${quoted} AS SELECT item AS "<i id=x>", n FROM orders;
    CREATE MATERIALIZED VIEW failing AS SELECT item::int FROM orders WHERE n = 7`);
  await produce({ item: value, n: 7, at: "2020-01-01T12:00:00Z" });
  await produce({ item: `late ${value}`, n: 1, at: "2020-01-01T11:30:00Z" });
  await produce(`{"n": "${value}"}`);
  const noneIsMarkup = async () => assert.equal(await page.locator("#x").count(), 0);

  await card(page, "Pipeline").getByRole("link", { name }).click();
  await page.getByRole("heading", { name }).waitFor();
  await page.waitForFunction((title) => document.title === title, `${name} · Weir`);
  await row(card(page, "Live rows"), `${value} 7`).waitFor();
  await card(page, "Live rows").getByRole("button", { name: "<i id=x>" }).waitFor();
  await noneIsMarkup();
  await page.getByRole("button", { name: "Chart" }).click();
  await shows(page.getByRole("term"), value);
  await page.getByLabel(/^by/).selectOption("n");
  await shows(page.locator(".u-legend"), value);
  await noneIsMarkup();

  await page.getByRole("link", { name: "Query" }).click();
  await page.getByRole("button", { name: "Run" }).click();
  await row(card(page, "Result"), `${value} 7`).waitFor();
  await noneIsMarkup();

  await page.getByRole("link", { name: "Problems" }).click();
  await row(card(page, "Faults"), "failing failed").waitFor();
  await row(card(page, "View errors"), `invalid input syntax for type integer: "${value}" 22P02 1`).waitFor();
  await shows(card(page, "Dead letters"), `{"n": "${value}"}`);
  await shows(card(page, "Late rows"), "30 min");
  await shows(card(page, "Late rows"), `late ${value}`);
  await noneIsMarkup();
});

scenario("the editor runs, points at an error, stops, and watches", `${open}/#/sql`, async (page) => {
  await submit(page, "SELECT n FROM generate_series(1, 1500) n");
  await shows(card(page, "Result"), "The first 1,000 of 1,500 rows");
  await submit(page, "SELECT '😀',\n  nothing");
  await shows(page.getByRole("alert"), "At line 2, column 3.");
  await submit(page, "SELECT pg_sleep(600)");
  await page.getByRole("button", { name: "Stop" }).click();
  await shows(page, "Stopped.");

  await submit(page, "SELECT item, count(*) AS n FROM sales GROUP BY item ORDER BY n DESC; -- the best first", "Control+Shift+Enter");
  await row(card(page, "Live rows"), "pen 1").waitFor();
  await run("INSERT INTO sales VALUES ('pen', 2), ('pen', 2)");
  await row(card(page, "Live rows"), "pen 3").waitFor();
  assert.deepEqual(await card(page, "Live rows").locator("td").allInnerTexts(), ["pen", "3", "mug", "2"]);
  await run("INSERT INTO sales SELECT n::text, 1 FROM generate_series(1, 10000) n");
  await shows(card(page, "Changes"), "only its changes are shown");
});

scenario("every page works by keyboard and fits a narrow screen", open, async (page) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const go = async (link: Locator, arrival: string) => {
    await link.waitFor();
    for (let presses = 0; !(await link.evaluate((e) => e === document.activeElement)); presses++) {
      assert.ok(presses < 60, "the Tab key does not reach the link");
      await page.keyboard.press(arrival === "Operators" ? "Tab" : "Shift+Tab");
    }
    await page.keyboard.press("Enter");
    await card(page, arrival).waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  };
  await go(card(page, "Pipeline").getByRole("link", { name: "sold" }), "Operators");
  await go(page.getByRole("link", { name: "SQL" }), "Editor");
  await go(page.getByRole("link", { name: "Problems" }), "Dead letters");
  await go(page.getByRole("link", { name: "Pipeline" }), "Objects");
});

scenario("a lost server is reported, and found again", `${open}/#/object/public/sold`, async (page) => {
  await row(card(page, "Live rows"), "kettle 5").waitFor();
  await page.route("**/api/query", (route) => route.abort());
  await shows(page.getByRole("alert"), "The server cannot be reached.");
  await page.unrouteAll();
  await page.getByRole("alert").waitFor({ state: "hidden" });
});

scenario("a role logs in, and sees only what it may read", locked, async (page) => {
  await run("CREATE USER reader PASSWORD 'pw'; CREATE TABLE shown (n int); CREATE TABLE hidden (n int); GRANT SELECT ON shown TO reader", locked);
  await page.getByLabel("User").fill("reader");
  await page.getByLabel("Password").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), "password authentication failed");
  await page.getByLabel("Password").fill("pw");
  await page.keyboard.press("Enter");
  await shows(card(page, "Objects"), "shown");
  assert.equal(await page.getByText("hidden").count(), 0);
  await page.getByRole("button", { name: "Log out" }).click();
  await page.getByLabel("Password").waitFor();
});

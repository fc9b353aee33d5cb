// node-postgres against the tables of ../schema.sql.
const assert = require("node:assert/strict");
const { after, test } = require("node:test");
const { URL } = require("node:url");
const { Client, Pool } = require("pg");

const pool = new Pool({ connectionString: process.env.WEIR_URL });
after(() => pool.end());

// inTransaction runs body on one connection, and rolls its work back.
async function inTransaction(body) {
  const client = await pool.connect();
  try {
    await client.query("BEGIN");
    await body(client);
  } finally {
    await client.query("ROLLBACK");
    client.release();
  }
}

test("every type", () =>
  inTransaction(async (client) => {
    const moment = new Date(2024, 1, 29, 1, 2, 3, 400);
    const row = [
      true, -32768, 2147483647, "-9223372036854775807", 1.5, 0.1, "-12345678901234567890.0100",
      "it's \\ é😀", "", "ab ", Buffer.from([0, 255, 39]), "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
      new Date(1969, 11, 31), "23:59:59.999999", moment, moment, "P1Y2M3DT4H5M6S",
      { b: [1, null], a: "é" }, { a: {}, b: [1.5, true] }, [1, null, -3], ["a b", null, "NULL", '"', ""],
    ];
    const nulls = row.map(() => null);
    const text = `INSERT INTO everything VALUES (${row.map((_, i) => `$${i + 1}`)})`;
    for (const values of [row, nulls]) {
      assert.equal((await client.query({ name: "insert", text, values })).rowCount, 1);
    }
    const { rows } = await client.query({ text: "SELECT * FROM everything ORDER BY c_int4", rowMode: "array" });
    rows[0][16] = rows[0][16].toISOString();
    assert.deepEqual(rows, [row, nulls]);
  }));

test("error recovery", async () => {
  await assert.rejects(pool.query("INSERT INTO orders (id, customer) VALUES ($1, $2)", [1, "bob"]), { code: "23505" });
  await inTransaction(async (client) => {
    await assert.rejects(client.query("SELECT 'é', nothing FROM orders"), { code: "42703", position: "13" });
    await assert.rejects(client.query("SELECT 1"), { code: "25P02" });
  });
  assert.deepEqual((await pool.query("SELECT customer FROM orders WHERE id = $1", [1])).rows, [{ customer: "ann" }]);
});

test("a statement that is cut off fails", async () => {
  const client = new Client({ connectionString: process.env.WEIR_URL });
  client.on("error", () => {});
  await client.connect();
  const insert = client.query("INSERT INTO orders (id, customer) SELECT 99, 'eve' WHERE pg_sleep(600)::text = ''");
  const failed = assert.rejects(insert, { code: "57P01" });
  const terminate = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND state = 'active'";
  while ((await pool.query(terminate, [client.processID])).rowCount === 0);
  await failed;
  await client.end();
});

test("a password that is not ASCII", async () => {
  await pool.query("CREATE USER ann PASSWORD 'nº1 café™'");
  const url = new URL(process.env.WEIR_URL);
  const client = new Client({ host: url.hostname, port: url.port, database: "dev", user: "ann", password: "nº1 café™" });
  await client.connect();
  assert.deepEqual((await client.query("SELECT user")).rows, [{ user: "ann" }]);
  await client.end();
});

test("several statements in one query", async () => {
  const results = await pool.query("SELECT 1 AS a; SELECT 'x' AS b");
  assert.deepEqual(results.map((result) => result.rows), [[{ a: 1 }], [{ b: "x" }]]);
});

test("subscription", () =>
  inTransaction(async (client) => {
    const fetch = async () => (await client.query("FETCH ALL FROM changes")).rows.map((r) => `${r.weir_diff} ${r.total}`);
    await client.query("DECLARE changes CURSOR FOR SUBSCRIBE totals");
    assert.deepEqual(await fetch(), ["1 5"]);
    await pool.query("UPDATE orders SET amount = 7");
    assert.deepEqual(await fetch(), ["-1 5", "1 7"]);
  }));

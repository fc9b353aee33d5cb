import { useEffect, useState } from "preact/hooks";
import { type Fields, isLoss } from "../api";
import { bytes, count, counted, delay, duration, figure, freshness, moment, rate } from "../format";
import { usePoll, useTitle } from "../hooks";
import { maxLiveRows } from "../live";
import { Backfill, Card, Code, Empty, Icon, ItemLink, Message, Stat, Status } from "../parts/basic";
import { Listing } from "../parts/table";
import { Watch } from "../parts/watch";
import { describe, isInput, type Item, label, parseIDs, sqlName } from "../pipeline";
import { literal, type Named, qualified } from "../sql";
import { draft } from "./editor";
import { Rejected } from "./problems";

export function ObjectPage({ items, named }: { items: Item[]; named: Named }) {
  useTitle(label(named));
  // A replacement has its view's name while it is being built.
  const [item, replacement] = items.filter(({ schema, name }) => schema === named.schema && name === named.name);
  if (!item) {
    return (
      <div class="card">
        <Empty icon="warning" title={`There is no ${label(named)}`}>
          <p>It may have been dropped or renamed, or this role may not read it.</p>
          <a class="button" href="#/">See the pipeline</a>
        </Empty>
      </div>
    );
  }
  const building = item.backfilled === undefined ? replacement : item;
  // The subscription to such a view fails with the same error, and says what to do about it.
  const unreadable = item.kind === "view" && item.status === "failed" && item.connector === undefined;
  return (
    <>
      <Heading item={item} items={items} />
      {item.error !== undefined && !unreadable && <Message report={{ severity: item.status === "failed" ? "ERROR" : "WARNING", code: "", message: item.error }} />}
      {building && (
        <Card title={building === item ? "Backfill" : "Backfill of its replacement"} note="It is reading the rows that came before it.">
          <Backfill item={building} />
        </Card>
      )}
      <Figures item={item} />
      {item.kind !== "sink" && building !== item && <Contents key={`${item.id} ${item.failingRows > 0} ${item.status === "failed"}`} item={item} />}
      <Rejected item={item} />
      {item.lag !== undefined && <Partitions item={item} />}
      <Definition item={item} />
      {item.stateBytes !== undefined && <Operators item={item} />}
    </>
  );
}

function Heading({ item, items }: { item: Item; items: Item[] }) {
  const neighbours: [string, Item[]][] = [
    ["Reads", items.filter(({ id }) => item.inputs.includes(id))],
    ["Feeds", items.filter(({ inputs }) => inputs.includes(item.id))],
  ];
  return (
    <div class="heading">
      <span class={`tile ${item.kind}`}><Icon name={item.kind} /></span>
      <div class="title">
        <h1>{label(item)}</h1>
        <p>{describe(item)} <Status status={item.status} /> {item.connector === "flink" && <Job item={item} />}</p>
      </div>
      {item.kind !== "sink" && <a class="button" href="#/sql" onClick={() => draft(`SELECT * FROM ${sqlName(item)} LIMIT 100;`)}>Query</a>}
      <dl class="neighbours">
        {neighbours.map(([name, list]) => list.length > 0 && (
          <div key={name}>
            <dt>{name}</dt>
            {list.map((other) => <dd key={other.id}><ItemLink item={other} /></dd>)}
          </div>
        ))}
      </dl>
    </div>
  );
}

function Job({ item }: { item: Item }) {
  const job = usePoll(`SELECT job_id FROM weir.views WHERE ${rowsOf(item)}`, 3000).rows?.[0]?.job_id;
  return job ? <span>Job <code>{job}</code></span> : null;
}

function rowsOf({ schema, name }: Named): string {
  return `schema = ${literal(schema)} AND name = ${literal(name)}`;
}

function Figures({ item }: { item: Item }) {
  const file = item.connector === "file";
  return (
    <div class="stats">
      <Stat name="Rows in" value={rate(item.ratesIn.at(-1))} trend={item.ratesIn} />
      {!isInput(item) && <Stat name="Changes out" value={rate(item.ratesOut.at(-1))} trend={item.ratesOut} />}
      {item.rows !== undefined && <Stat name="Rows" value={count(item.rows)} note="stored" />}
      {item.lag !== undefined && <Stat name="Lag" value={(file ? bytes : count)(item.lag)} note={file ? "to read" : "messages to read"} />}
      {item.backlogBytes !== undefined && <Stat name="Backlog" value={bytes(item.backlogBytes)} note="to deliver" />}
      {item.stateBytes !== undefined && <Stat name="State" value={bytes(item.stateBytes)} note="in its operators" />}
      {item.freshness !== undefined && <Stat name="Freshness" value={freshness(item.freshness)} note={item.freshness > 0 ? "oldest input waiting" : "no input is waiting"} />}
      {item.delay !== undefined && <Stat name="Watermark" value={delay(item.delay)} note="from the clock" />}
    </div>
  );
}

function Contents({ item }: { item: Item }) {
  const [asked, setAsked] = useState(false);
  const large = item.rows === undefined || item.rows > maxLiveRows;
  // Once too large it stays so, or a view near the limit would subscribe again and again.
  const [snapshot, setSnapshot] = useState(!large);
  useEffect(() => setSnapshot((was) => was && !large), [large]);
  if (item.rows === undefined && !asked) {
    return (
      <Card title="Changes">
        <Empty title="A source keeps no rows">
          <p>Following it first reads through what its topic or files hold, which may take a while.</p>
          <button type="button" onClick={() => setAsked(true)}><Icon name="pulse" />Follow new rows</button>
        </Empty>
      </Card>
    );
  }
  return (
    <>
      {!snapshot && item.rows !== undefined && <p class="faint">It has {counted(item.rows, "row")}, too many to follow here, so only its changes are shown. Query it to see rows.</p>}
      <Watch subscription={{ sql: `SUBSCRIBE ${qualified(item)} WITH (SNAPSHOT = ${snapshot})`, snapshot }} />
    </>
  );
}

function Partitions({ item }: { item: Item }) {
  const { rows = [] } = usePoll(`SELECT * FROM weir.sources WHERE ${rowsOf(item)} AND partition IS NOT NULL ORDER BY partition`);
  return (
    <Card title="Partitions">
      <Listing
        name="Partitions"
        rows={rows}
        fields={[
          ["Partition", (row) => row.partition],
          ["Watermark (UTC)", (row) => <>{moment(row.watermark)} <span class="faint">{row.waits_for ?? (row.idle === "t" ? "idle" : "")}</span></>, "prose"],
          ["Position", (row) => count(figure(row.position)), "number"],
          ["Lag", (row) => count(figure(row.lag)), "number"],
        ]}
      />
    </Card>
  );
}

function Definition({ item }: { item: Item }) {
  const sql = usePoll(`SELECT definition FROM weir.pipeline WHERE id = ${item.id}`, 5000).rows?.[0]?.definition;
  return sql ? <Card title="SQL"><Code sql={sql} /></Card> : null;
}

interface Branch {
  operator: Fields;
  depth: number;
  /** Says that another operator reads this one too, and it is shown there. */
  repeated: boolean;
}

/** Lists operators as EXPLAIN does: the result first, each above its inputs. */
function tree(operators: Fields[]): Branch[] {
  const branches: Branch[] = [];
  const seen = new Set<number>();
  const visit = (node: number, depth: number) => {
    const operator = operators[node];
    if (!operator) return;
    branches.push({ operator, depth, repeated: seen.has(node) });
    if (seen.has(node)) return;
    seen.add(node);
    for (const input of parseIDs(operator.inputs)) visit(input, depth + 1);
  };
  visit(operators.length - 1, 0);
  return branches;
}

function Operators({ item }: { item: Item }) {
  const { rows = [], error } = usePoll(`SELECT * FROM weir.operators WHERE id = ${item.id} ORDER BY node`);
  const busy = rows.reduce((total, row) => total + Number(row.busy_seconds), 0) || 1;
  const own = (show: (row: Fields) => string) => (branch: Branch) => (branch.repeated ? "" : show(branch.operator));
  const title = ({ operator, depth, repeated }: Branch) => {
    const [first, ...rest] = (operator.detail ?? "").split(" ");
    return (
      <span class={depth > 0 ? "operator input" : "operator"} style={{ marginLeft: `${Math.min(depth, 12) * 14}px` }}>
        <strong>{first}</strong> {rest.join(" ")} {repeated && <i class="faint">(as above)</i>}
      </span>
    );
  };
  return (
    <Card title="Operators" note="Each is above its inputs. Counts are since the server started.">
      {error && !isLoss(error) && <Message report={error} />}
      <Listing
        name="Operators"
        rows={tree(rows)}
        fields={[
          ["Operator", title, "prose"],
          ["Rows in", own((row) => count(figure(row.rows_in))), "number"],
          ["Rows out", own((row) => count(figure(row.rows_out))), "number"],
          ["Time", own((row) => duration(figure(row.busy_seconds) || undefined)), "number"],
          ["Share of time", ({ operator, repeated }) => !repeated && <progress aria-label="Share of time" value={Number(operator.busy_seconds)} max={busy} />],
          ["State rows", own((row) => count(figure(row.state_rows) || undefined)), "number"],
          ["State", own((row) => bytes(figure(row.state_bytes) || undefined)), "number"],
        ]}
      />
    </Card>
  );
}

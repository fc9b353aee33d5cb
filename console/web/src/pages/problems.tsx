import type { ComponentChildren } from "preact";
import { type Fields, isLoss } from "../api";
import { count, duration, figure, moment } from "../format";
import { usePoll, useTitle } from "../hooks";
import { Card, ItemLink, Message, Status, Waiting } from "../parts/basic";
import { type Field, Listing } from "../parts/table";
import { isTroubled, type Item } from "../pipeline";

const shown = 50;

/** A system relation that lists rows which were left out, each with its cause. */
interface Log {
  title: string;
  note: string;
  none: string;
  total: (item: Item) => number;
  sql: (where: string) => string;
  fields: Field<Fields>[];
}

const logs: Log[] = [
  {
    title: "View errors",
    note: "Rows on which an expression fails. Reads fail until they are gone, unless on_error is 'skip'.",
    none: "No expression fails on any row.",
    total: (item) => item.failingRows,
    sql: (where) => `SELECT id, view AS name, sqlstate, left(message, 1000) AS message, rows FROM weir.view_errors ${where} ORDER BY rows DESC, id, message`,
    fields: [
      ["Cause", (row) => row.message, "prose"],
      ["SQLSTATE", (row) => <code>{row.sqlstate}</code>],
      ["Rows", (row) => count(figure(row.rows)), "number"],
    ],
  },
  {
    title: "Dead letters",
    note: "Messages that could not be decoded, newest first.",
    none: "No message has failed to decode in the last week.",
    total: (item) => item.deadLetters,
    sql: (where) => `SELECT id, source AS name, at, partition, position, left(error, 1000) AS error, left(payload, 1000) AS payload
      FROM weir.dead_letters ${where} ORDER BY at DESC, position DESC`,
    fields: [
      ["Arrived (UTC)", (row) => moment(row.at)],
      ["Cause", (row) => row.error, "prose"],
      ["Message", (row) => row.payload, "raw"],
      ["Partition", (row) => row.partition, "number"],
      ["Offset", (row) => count(figure(row.position)), "number"],
    ],
  },
  {
    title: "Late rows",
    note: "Rows that a view left out because their window had closed, newest first.",
    none: "No late row has been kept in the last week.",
    total: (item) => item.lateRows,
    sql: (where) => `SELECT id, source AS name, view, at, event_time, watermark, left(data::text, 1000) AS data,
      extract(epoch FROM watermark) - extract(epoch FROM event_time) AS behind FROM weir.late_rows ${where} ORDER BY at DESC, event_time DESC`,
    fields: [
      ["Arrived (UTC)", (row) => moment(row.at)],
      ["Left out of", (row) => row.view ?? "every view"],
      ["Cause", lateness, "prose"],
      ["Row", (row) => row.data, "raw"],
    ],
  },
];

function lateness(row: Fields): ComponentChildren {
  const behind = figure(row.behind);
  if (behind === undefined) return "It has no event time.";
  if (!(behind < 1e10)) return "The input had been declared complete.";
  return <>Its time, {moment(row.event_time)}, was <strong>{duration(behind)}</strong> behind the watermark.</>;
}

function LogCard({ log, items, only }: { log: Log; items: Item[]; only?: Item }) {
  const { rows, error } = usePoll(`${log.sql(only ? `WHERE id = ${only.id}` : "")} LIMIT ${shown}`, 3000);
  const owner = (row: Fields) => {
    const item = items.find(({ id }) => id === Number(row.id));
    return item ? <ItemLink item={item} /> : row.name;
  };
  const total = items.reduce((n, item) => n + log.total(item), 0);
  return (
    <Card title={log.title} note={log.note} actions={total > 0 && <span class="tally">{count(total)}</span>}>
      {error && !isLoss(error) && <Message report={error} />}
      {!rows && !error && <Waiting />}
      {rows?.length === 0 && <p class="all-clear">{log.none}</p>}
      {rows && rows.length > 0 && <Listing name={log.title} rows={rows} fields={only ? log.fields : [["Object", owner], ...log.fields]} />}
      {rows?.length === shown && <footer>Only {shown} are shown. The schema weir has the rest.</footer>}
    </Card>
  );
}

/** The logs that have rows of one object. */
export function Rejected({ item }: { item: Item }) {
  return <>{logs.map((log) => log.total(item) > 0 && <LogCard key={log.title} log={log} items={[item]} only={item} />)}</>;
}

export function Problems({ items }: { items: Item[] }) {
  useTitle("Problems");
  const troubled = items.filter(isTroubled);
  return (
    <>
      <h1 class="unseen">Problems</h1>
      <Card title="Faults" note="Sources, views and sinks that have stopped or are held up.">
        {troubled.length === 0 ? (
          <p class="all-clear">Nothing has failed, and nothing is retrying.</p>
        ) : (
          <Listing
            name="Faults"
            rows={troubled}
            fields={[
              ["Object", (item) => <ItemLink item={item} />],
              ["Status", (item) => <Status status={item.status} />],
              ["Cause", (item) => item.error, "prose"],
            ]}
          />
        )}
      </Card>
      {logs.map((log) => <LogCard key={log.title} log={log} items={items} />)}
    </>
  );
}

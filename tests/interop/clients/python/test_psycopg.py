import psycopg
from psycopg.types import TypeInfo
from psycopg.types.composite import CompositeInfo, register_composite
from psycopg.types.enum import EnumInfo, register_enum
from psycopg.types.json import Json, Jsonb

import common


class PsycopgTests(common.DBAPITests):
    def connect(self):
        return psycopg.connect(common.URL)

    def adapt_json(self, name, value):
        return Jsonb(value) if name == "c_jsonb" else Json(value)

    def test_binary_forms(self):
        self.cur = self.conn.cursor(binary=True)
        self.cur.execute(common.INSERT_ROW.replace("%s", "%b"), self.adapted(common.ROW))
        self.assertEqual(self.query(common.SELECT_ROWS), [tuple(common.ROW.values())])

    def test_copy_in_every_format(self):
        self.cur.execute(common.INSERT_ROW, self.adapted(common.ROW))
        for form in ("text", "csv", "binary"):
            with self.cur.copy(f"COPY everything TO STDOUT (FORMAT {form})") as out:
                data = b"".join(out)
            self.cur.execute("DELETE FROM everything")
            with self.cur.copy(f"COPY everything FROM STDIN (FORMAT {form})") as into:
                into.write(data)
            self.assertEqual(self.query(common.SELECT_ROWS), [tuple(common.ROW.values())], form)

    def test_pipeline_recovers_from_an_error(self):
        with self.assertRaises(psycopg.errors.UniqueViolation), self.conn.pipeline():
            self.conn.execute("INSERT INTO orders (customer) VALUES ('piped')")
            self.conn.execute(common.DUPLICATE)
        self.conn.rollback()
        self.assertEqual(self.query("SELECT count(*) FROM orders WHERE customer = 'piped'"), [(0,)])

    def test_repeated_statements_are_prepared(self):
        for n in range(10):
            self.assertEqual(self.query("SELECT %s + id FROM orders WHERE id = ANY(%s)", [n, [0, 1]]), [(n + 1,)])
        self.conn.rollback()
        self.assertEqual(self.query("SELECT 1"), [(1,)])

    def test_type_lookup(self):
        info = TypeInfo.fetch(self.conn, "jsonb")
        self.assertEqual((info.oid, info.array_oid), (3802, 3807))
        self.assertIsNone(TypeInfo.fetch(self.conn, "hstore"))

    def test_user_defined_types(self):
        self.conn.execute("CREATE TYPE mood AS ENUM ('sad', 'ok')")
        self.conn.execute("CREATE TYPE tagged AS (mood mood, n int)")
        mood, tagged = EnumInfo.fetch(self.conn, "mood"), CompositeInfo.fetch(self.conn, "tagged")
        register_enum(mood, self.conn)
        register_composite(tagged, self.conn)
        value = [tagged.python_type(mood.enum["ok"], 1)]
        for binary in (False, True):
            parameters = [value, mood.enum["ok"]]
            row = self.conn.execute("SELECT %s::tagged[], %s > 'sad'", parameters, binary=binary).fetchone()
            self.assertEqual(row, (value, True))
        self.conn.rollback()

    def test_streamed_subscription_is_cancelled(self):
        self.conn.autocommit = True
        rows = self.cur.stream("SUBSCRIBE (SELECT total FROM totals WHERE customer = 'ann')")
        snapshot = [next(rows)]
        self.write_elsewhere(common.RAISE_TOTAL)
        common.check_subscription(snapshot, [next(rows), next(rows)])
        self.conn.cancel_safe()
        with self.assertRaises(psycopg.errors.QueryCanceled):
            next(rows)
        self.assertEqual(self.query("SELECT 1"), [(1,)])

"""What the tests of all Python drivers share. The tables come from ../schema.sql."""

import os
import unittest
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

URL = os.environ["WEIR_URL"]

# A row of the table "everything".
ROW = {
    "c_bool": True,
    "c_int2": -32768,
    "c_int4": 2147483647,
    "c_int8": -(2**63) + 1,
    "c_float4": 1.5,
    "c_float8": 0.1,
    "c_numeric": Decimal("-12345678901234567890.0100"),
    "c_text": "it's \\ é😀",
    "c_varchar": "",
    "c_char": "ab ",
    "c_bytea": b"\x00\xff'\\",
    "c_uuid": UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "c_date": date(1969, 12, 31),
    "c_time": time(23, 59, 59, 999999),
    "c_timestamp": datetime(2024, 2, 29, 1, 2, 3, 400000),
    "c_timestamptz": datetime(2024, 2, 29, 1, 2, 3, 4, tzinfo=UTC),
    "c_interval": timedelta(days=-3, seconds=5, microseconds=6),
    "c_json": {"b": [1, None], "a": "é"},
    "c_jsonb": {"b": [1.5, True], "a": {}},
    "c_ints": [1, None, -3],
    "c_texts": ["a b", None, "NULL", '"', ""],
}
NULLS = dict.fromkeys(ROW)
INSERT_ROW = f"INSERT INTO everything VALUES ({', '.join(['%s'] * len(ROW))})"
SELECT_ROWS = "SELECT * FROM everything ORDER BY c_int4"

SUBSCRIBE = "DECLARE changes CURSOR FOR SUBSCRIBE (SELECT total FROM totals WHERE customer = 'ann')"
FETCH = "FETCH ALL FROM changes"
RAISE_TOTAL = "UPDATE orders SET amount = amount + 2 WHERE id = 1"
DUPLICATE = "INSERT INTO orders (id, customer) VALUES (1, 'bob')"


def check_subscription(snapshot, change):
    """Checks what FETCH gave before and after RAISE_TOTAL."""
    [(first_epoch, diff, total)] = snapshot
    [(epoch, *_), _] = change
    assert diff == 1 and epoch > first_epoch, (snapshot, change)
    assert [tuple(row) for row in change] == [(epoch, -1, total), (epoch, 1, total + 2)], (snapshot, change)


class DBAPITests(unittest.TestCase):
    """The tests that any DB-API driver can run. A subclass gives connect and adapt_json."""

    def setUp(self):
        self.conn = self.connect()
        self.addCleanup(self.conn.close)
        self.cur = self.conn.cursor()

    def query(self, statement, parameters=None):
        self.cur.execute(statement, parameters)
        return self.cur.fetchall()

    def write_elsewhere(self, statement):
        other = self.connect()
        other.cursor().execute(statement)
        other.commit()
        other.close()

    def adapted(self, row):
        return [self.adapt_json(name, value) if isinstance(value, dict) else value for name, value in row.items()]

    def test_every_type(self):
        self.cur.executemany(INSERT_ROW, [self.adapted(ROW), self.adapted(NULLS)])
        rows = [[bytes(v) if isinstance(v, memoryview) else v for v in row] for row in self.query(SELECT_ROWS)]
        self.assertEqual(rows, [list(ROW.values()), list(NULLS.values())])
        numeric = self.cur.description[6]
        self.assertEqual((numeric.name, numeric.precision, numeric.scale), ("c_numeric", 30, 4))

    def test_error_recovery(self):
        self.cur.execute("SAVEPOINT attempt")
        with self.assertRaises(self.conn.IntegrityError) as caught:
            self.cur.execute(DUPLICATE)
        self.assertEqual(caught.exception.diag.sqlstate, "23505")
        with self.assertRaises(self.conn.InternalError):
            self.cur.execute("SELECT 1")
        self.cur.execute("ROLLBACK TO SAVEPOINT attempt")
        self.assertEqual(self.query("SELECT customer FROM orders WHERE id = %s", [1]), [("ann",)])

    def test_open_transaction_sees_fresh_views(self):
        [(before,)] = self.query("SELECT total FROM totals WHERE customer = 'ann'")
        self.write_elsewhere(RAISE_TOTAL)
        self.assertEqual(self.query("SELECT total FROM totals WHERE customer = 'ann'"), [(before + 2,)])

    def test_named_cursor(self):
        with self.conn.cursor("numbers") as cur:
            cur.itersize = 7
            cur.execute("SELECT generate_series(1, %s::int)", [20])
            self.assertEqual([n for (n,) in cur], list(range(1, 21)))

    def test_subscription(self):
        self.cur.execute(SUBSCRIBE)
        snapshot = self.query(FETCH)
        self.write_elsewhere(RAISE_TOTAL)
        check_subscription(snapshot, self.query(FETCH))

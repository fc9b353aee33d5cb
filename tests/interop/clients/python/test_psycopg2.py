import io

import psycopg2
from psycopg2 import extras

import common

extras.register_uuid()


class Psycopg2Tests(common.DBAPITests):
    def connect(self):
        return psycopg2.connect(common.URL)

    def adapt_json(self, _name, value):
        return extras.Json(value)

    def test_copy_and_execute_values(self):
        self.cur.copy_from(io.StringIO("cy\t3\n"), "orders", columns=("customer", "amount"))
        extras.execute_values(self.cur, "INSERT INTO orders (customer, amount) VALUES %s", [("cy", 4), ("cy", 5)])
        out = io.StringIO()
        self.cur.copy_expert("COPY (SELECT * FROM totals WHERE customer = 'cy') TO STDOUT CSV HEADER", out)
        self.assertEqual(out.getvalue(), "customer,total\ncy,12\n")

    def test_session_characteristics(self):
        self.conn.set_session(isolation_level="REPEATABLE READ", readonly=True)
        self.assertEqual(self.query("SHOW transaction_isolation"), [("repeatable read",)])
        with self.assertRaises(psycopg2.errors.ReadOnlySqlTransaction):
            self.cur.execute(common.RAISE_TOTAL)

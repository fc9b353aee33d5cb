"""What the tests of migration tools share."""

import subprocess
import sys
import unittest

import psycopg

from common import URL


class MigrationTests(unittest.TestCase):
    """Runs a tool as its users do, and looks at what it leaves."""

    def setUp(self):
        self.conn = psycopg.connect(URL, autocommit=True)
        self.addCleanup(self.conn.close)

    def run_python(self, *args, fails_with=None):
        done = subprocess.run([sys.executable, "-B", *args], capture_output=True, text=True)
        if fails_with is None:
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        else:
            self.assertNotEqual(done.returncode, 0, done.stdout)
            self.assertIn(fails_with, done.stderr)
        return done.stdout

    def query(self, statement, *parameters):
        return self.conn.execute(statement, parameters).fetchall()

    def columns(self, table):
        rows = self.query(
            """SELECT attname, format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN ' not null' ELSE '' END
            FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped""",
            table,
        )
        return dict(rows)

    def definitions(self):
        """Lists every relation, column and constraint of the schema public."""
        return self.query(
            """SELECT relname, attname, format_type(atttypid, atttypmod), attnotnull
            FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            WHERE relnamespace = 'public'::regnamespace
            UNION ALL SELECT conrelid::regclass::name, conname, pg_get_constraintdef(oid), true
            FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1, 2"""
        )

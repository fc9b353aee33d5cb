"""Alembic's migrations, all of which run in one transaction."""

import migrating


class AlembicTests(migrating.MigrationTests):
    def alembic(self, *args, fails_with=None):
        return self.run_python("-m", "alembic", "--config=alembic_site/alembic.ini", *args, fails_with=fails_with)

    def test_forwards_failing_and_backwards(self):
        # The last revision fails, and takes those before it back.
        empty = self.definitions()
        self.alembic("upgrade", "head", fails_with="NotNullViolation")
        self.assertEqual(self.definitions(), empty)

        self.alembic("upgrade", "names")
        read_members = "SELECT id, full_name, age, active, login FROM members ORDER BY id"
        members = [(1, "Ann Lee", 41, True, "ann.lee"), (2, "Bob", None, True, "bob"), (3, "Cy", 30, True, "cy")]
        self.assertEqual(self.query(read_members), members)

        before = self.definitions()
        self.alembic("upgrade", "head", fails_with="NotNullViolation")
        self.assertEqual(self.definitions(), before)
        self.assertEqual(self.query(read_members), members)
        self.assertEqual(self.query("SELECT login FROM adults ORDER BY 1"), [("ann.lee",), ("cy",)])
        self.assertEqual(self.query("TABLE alembic_version"), [("names",)])

        # The check compares the model with the catalogs, but only at the last revision.
        self.alembic("stamp", "head")
        self.assertIn("No new upgrade operations", self.alembic("check"))
        self.conn.execute("UPDATE alembic_version SET version_num = 'names'")

        self.alembic("downgrade", "create")
        self.assertEqual(
            self.query("SELECT id, name, age, fax FROM people ORDER BY id"),
            [(1, "Ann Lee", "41", None), (2, "Bob", None, None), (3, "Cy", "30", None)],
        )
        self.alembic("downgrade", "base")
        self.assertEqual([row for row in self.definitions() if not row[0].startswith("alembic")], empty)

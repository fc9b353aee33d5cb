"""Django's migrations, each of which runs in a transaction."""

from decimal import Decimal

import migrating


class DjangoTests(migrating.MigrationTests):
    def migrate(self, *args, fails_with=None):
        self.run_python("django_site/manage.py", "migrate", *args, fails_with=fails_with)

    def applied(self, app):
        return [name for (name,) in self.query("SELECT name FROM django_migrations WHERE app = %s ORDER BY 1", app)]

    def test_forwards_failing_and_backwards(self):
        self.migrate("store", "0001")
        first = self.columns("store_product")

        self.migrate("store", "0004")
        self.assertEqual(
            self.columns("store_item"),
            {
                "id": "bigint not null",
                "name": "text not null",
                "code": "integer not null",
                "price": "numeric(8,2) not null",
                "stock": "integer not null",
                "slug": "character varying(30) not null",
            },
        )
        read_items = "SELECT id, name, code, price, stock, slug FROM store_item ORDER BY id"
        items = [(1, "Green Tea", 1, Decimal(3), 5, "green-tea"), (2, "Cup", 20, Decimal(0), 5, "cup")]
        self.assertEqual(self.query(read_items), items)
        with self.assertRaises(self.conn.IntegrityError):
            self.conn.execute("UPDATE store_item SET slug = 'cup'")
        with self.assertRaises(self.conn.IntegrityError):
            self.conn.execute("UPDATE store_item SET stock = -1")

        before = self.definitions()
        self.migrate("store", fails_with="IntegrityError")
        self.assertEqual(self.definitions(), before)
        self.assertEqual(self.query(read_items), items)
        self.assertEqual(self.applied("store")[-1], "0004_names")

        self.migrate("store", "0001")
        self.assertEqual(self.columns("store_product"), first)
        self.conn.execute("INSERT INTO store_product (title, code) VALUES ('Pot', '7')")
        self.assertEqual(
            self.query("SELECT id, title, code, price FROM store_product ORDER BY id"),
            [(1, "Green Tea", "1", 3), (2, "Cup", "20", 0), (3, "Pot", "7", None)],
        )

        self.migrate("store", "zero")
        self.assertEqual([name for name, *_ in self.definitions() if name.startswith("store")], [])

    def test_own_apps_until_a_foreign_key(self):
        self.migrate("sessions")
        self.migrate("contenttypes")
        self.assertEqual(set(self.columns("django_content_type")), {"id", "app_label", "model"})
        before = self.definitions()
        self.migrate("auth", fails_with="a foreign key is not supported")
        self.assertEqual(self.definitions(), before)
        self.assertEqual(self.applied("auth"), [])

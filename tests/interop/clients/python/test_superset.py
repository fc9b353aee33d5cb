"""Drives Superset's own models, and so its PostgreSQL engine spec, with no web server."""

import os
import secrets
import unittest
from datetime import datetime

os.environ["SUPERSET_SECRET_KEY"] = secrets.token_hex()

from superset import db
from superset.app import create_app

create_app().app_context().push()

# These can be imported only inside the application.
from superset.connectors.sqla.models import SqlaTable  # noqa: E402
from superset.models.core import Database  # noqa: E402

SCHEMA = """
CREATE SCHEMA shop;
CREATE TABLE shop.sales (at timestamp, region text, amount numeric(10,2));
INSERT INTO shop.sales VALUES
    ('2025-03-03 09:10', 'north', 1), ('2025-03-03 09:50', 'north', 2), ('2025-03-04 10:00', 'south', 4),
    ('2025-04-01 00:00', 'north', 8), ('2026-01-01 00:00', 'north', 16);
CREATE MATERIALIZED VIEW shop.revenue AS SELECT at, region, sum(amount) AS amount FROM shop.sales GROUP BY at, region;
"""


class SupersetTests(unittest.TestCase):
    database: Database
    dataset: SqlaTable

    @classmethod
    def setUpClass(cls) -> None:
        Database.metadata.create_all(db.engine)
        url = os.environ["WEIR_URL"].replace("postgres://", "postgresql://")
        cls.database = Database(database_name="weir", sqlalchemy_uri=url)
        with cls.database.get_raw_connection() as conn:
            conn.cursor().execute(SCHEMA)
            conn.commit()
        cls.dataset = SqlaTable(table_name="revenue", schema="shop", database=cls.database)
        db.session.add(cls.dataset)
        cls.dataset.fetch_metadata()

    def test_lists(self) -> None:
        self.assertEqual(self.database.db_engine_spec.engine_name, "PostgreSQL")
        self.assertEqual(self.database.get_all_catalog_names(), {"dev"})
        self.assertLessEqual({"public", "shop"}, self.database.get_all_schema_names())
        tables = self.database.get_all_table_names_in_schema(catalog="dev", schema="public")
        self.assertEqual({table[0] for table in tables}, {"everything", "orders"})
        views = self.database.get_all_view_names_in_schema(catalog="dev", schema="public")
        self.assertEqual({view[0] for view in views}, {"large", "totals"})

    def test_columns(self) -> None:
        self.assertCountEqual(
            [(c.column_name, c.type, c.is_temporal) for c in self.dataset.columns],
            [("at", "TIMESTAMP WITHOUT TIME ZONE", True), ("region", "TEXT", False), ("amount", "NUMERIC", False)],
        )

    def chart(self, grain: str, **more: object) -> list[tuple[str, float]]:
        metric = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "amount"}, "label": "sum"}
        result = self.dataset.query(
            {
                "granularity": "at",
                "from_dttm": datetime(2025, 1, 1),
                "to_dttm": datetime(2026, 1, 1),
                "is_timeseries": True,
                "extras": {"time_grain_sqla": grain},
                "metrics": [metric],
                "filter": [],
                "row_limit": 100,
                **more,
            }
        )
        self.assertIsNone(result.error_message, result.query)
        points = zip(result.df["__timestamp"], result.df["sum"], strict=True)
        return sorted((str(at), float(total)) for at, total in points)

    def test_chart_by_month(self) -> None:
        self.assertEqual(self.chart("P1M"), [("2025-03-01 00:00:00", 7), ("2025-04-01 00:00:00", 8)])

    def test_chart_of_the_top_series(self) -> None:
        self.assertEqual(
            self.chart("PT1H", columns=["region"], series_columns=["region"], series_limit=1),
            [("2025-03-03 09:00:00", 3), ("2025-04-01 00:00:00", 8)],
        )

    def test_every_time_grain(self) -> None:
        grains = [grain.duration for grain in self.database.grains() if grain.duration]
        self.assertGreater(len(grains), 10)
        for grain in grains:
            with self.subTest(grain):
                self.assertEqual(sum(total for _, total in self.chart(grain)), 15)

import unittest

import sqlalchemy as sa
from sqlalchemy import orm

import common


class Base(orm.DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "notes"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    title: orm.Mapped[str] = orm.mapped_column(sa.String(20), unique=True)
    stars: orm.Mapped[int] = orm.mapped_column(server_default="0", index=True)


class Psycopg3Tests(unittest.TestCase):
    driver = "psycopg"

    def setUp(self):
        self.engine = sa.create_engine(sa.make_url(common.URL).set(drivername=f"postgresql+{self.driver}"))
        self.addCleanup(self.engine.dispose)

    def test_reflection(self):
        inspector = sa.inspect(self.engine)
        self.assertEqual(sorted(inspector.get_table_names()), ["everything", "orders"])
        self.assertEqual(inspector.get_view_names(), ["large"])
        self.assertEqual(inspector.get_materialized_view_names(), ["totals"])
        self.assertIn("public", inspector.get_schema_names())
        self.assertIn("sum(", inspector.get_view_definition("totals"))
        self.assertEqual(
            [(c["name"], str(c["type"]), c["nullable"], c["comment"]) for c in inspector.get_columns("orders")],
            [
                ("id", "INTEGER", False, None),
                ("customer", "TEXT", False, None),
                ("amount", "INTEGER", False, "In cents"),
                ("code", "VARCHAR(8)", True, None),
            ],
        )
        self.assertEqual(inspector.get_pk_constraint("orders")["constrained_columns"], ["id"])
        self.assertEqual([u["column_names"] for u in inspector.get_unique_constraints("orders")], [["code"]])
        self.assertEqual([c["sqltext"] for c in inspector.get_check_constraints("orders")], ["amount > 0"])
        self.assertIn(["customer"], [i["column_names"] for i in inspector.get_indexes("orders")])
        self.assertEqual(inspector.get_foreign_keys("orders"), [])
        self.assertEqual(inspector.get_table_comment("orders"), {"text": "What was bought"})

    def test_every_type_through_a_reflected_table(self):
        table = sa.Table("everything", sa.MetaData(), autoload_with=self.engine)
        with self.engine.connect() as conn:
            conn.execute(table.insert(), [common.ROW])
            self.assertEqual(conn.execute(table.select()).one()._asdict(), common.ROW)

    def test_orm(self):
        Base.metadata.create_all(self.engine)
        self.addCleanup(Base.metadata.drop_all, self.engine)
        with orm.Session(self.engine) as session:
            notes = [Note(title=title) for title in "abc"]
            session.add_all(notes)
            session.commit()
            self.assertEqual([(n.id, n.stars) for n in notes], [(1, 0), (2, 0), (3, 0)])
            with self.assertRaises(sa.exc.IntegrityError), session.begin_nested():
                session.add(Note(title="a"))
            notes[1].stars = 5
            session.delete(notes[0])
            session.commit()
            best = sa.select(Note.title).where(Note.id.in_([1, 2, 3])).order_by(Note.stars.desc()).limit(5)
            self.assertEqual(session.scalars(best).all(), ["b", "c"])

    def test_subscription(self):
        with self.engine.connect() as conn:
            conn.exec_driver_sql(common.SUBSCRIBE)
            snapshot = conn.exec_driver_sql(common.FETCH).all()
            with self.engine.begin() as writer:
                writer.exec_driver_sql(common.RAISE_TOTAL)
            common.check_subscription(snapshot, conn.exec_driver_sql(common.FETCH).all())


class Psycopg2Tests(Psycopg3Tests):
    driver = "psycopg2"

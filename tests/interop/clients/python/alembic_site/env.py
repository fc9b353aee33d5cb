"""An Alembic environment with the default of one transaction for a whole upgrade. test_alembic.py runs it."""

import os

import sqlalchemy as sa
from alembic import context

# The model is what the revision "names" leaves.
model = sa.MetaData()
sa.Table(
    "members",
    model,
    sa.Column("id", sa.BigInteger, primary_key=True),
    sa.Column("full_name", sa.Text, nullable=False, comment="As they write it"),
    sa.Column("age", sa.Integer),
    sa.Column("active", sa.Boolean, nullable=False, server_default=sa.true()),
    sa.Column("login", sa.String(30), nullable=False),
    sa.UniqueConstraint("login", name="one_login"),
    sa.CheckConstraint("age >= 0", name="born"),
    sa.Index("by_age", "age"),
)


def is_ours(name, kind, _):
    return kind != "table" or name == "members"


engine = sa.create_engine(os.environ["WEIR_URL"].replace("postgres:", "postgresql+psycopg:", 1))
with engine.connect() as connection:
    context.configure(connection=connection, target_metadata=model, include_name=is_ours)
    assert context.get_impl().transactional_ddl
    with context.begin_transaction():
        context.run_migrations()

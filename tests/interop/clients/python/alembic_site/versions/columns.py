import sqlalchemy as sa
from alembic import op

revision = "columns"
down_revision = "create"


def upgrade():
    op.add_column("people", sa.Column("active", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("people", sa.Column("login", sa.String(30)))
    op.execute("UPDATE people SET login = lower(replace(name, ' ', '.'))")
    op.alter_column("people", "login", nullable=False)
    op.create_unique_constraint("people_login", "people", ["login"])
    op.alter_column("people", "id", type_=sa.BigInteger)
    op.alter_column("people", "name", type_=sa.Text)
    op.alter_column("people", "age", type_=sa.Integer, postgresql_using="nullif(age, '')::integer")
    op.create_check_constraint("born", "people", "age >= 0")
    op.create_index("by_age", "people", ["age"])


def downgrade():
    op.drop_index("by_age")
    op.drop_constraint("born", "people")
    op.alter_column("people", "age", type_=sa.String(3))
    op.alter_column("people", "name", type_=sa.String(20))
    op.alter_column("people", "id", type_=sa.Integer)
    op.drop_constraint("people_login", "people")
    op.drop_column("people", "login")
    op.drop_column("people", "active")

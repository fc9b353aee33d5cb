import sqlalchemy as sa
from alembic import op

revision = "names"
down_revision = "columns"


def upgrade():
    op.drop_column("people", "fax")
    op.alter_column("people", "name", new_column_name="full_name", comment="As they write it")
    op.rename_table("people", "members")
    op.execute("ALTER TABLE members RENAME CONSTRAINT people_login TO one_login")
    op.execute("ALTER INDEX people_pkey RENAME TO members_pkey")
    op.execute("CREATE MATERIALIZED VIEW adults AS SELECT login FROM members WHERE age >= 18")
    op.execute("INSERT INTO members (full_name, age, login) VALUES ('Cy', 30, 'cy')")


def downgrade():
    op.execute("DROP MATERIALIZED VIEW adults")
    op.execute("ALTER TABLE members RENAME CONSTRAINT members_pkey TO people_pkey")
    op.execute("ALTER TABLE members RENAME CONSTRAINT one_login TO people_login")
    op.rename_table("members", "people")
    op.alter_column("people", "full_name", new_column_name="name")
    op.add_column("people", sa.Column("fax", sa.Text))

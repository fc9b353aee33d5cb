import sqlalchemy as sa
from alembic import op

revision = "broken"
down_revision = "names"


def upgrade():
    op.create_table("teams", sa.Column("id", sa.Integer, primary_key=True))
    op.execute("DROP MATERIALIZED VIEW adults")
    op.execute("DELETE FROM members WHERE login = 'cy'")
    # One member has no age.
    op.alter_column("members", "age", nullable=False)

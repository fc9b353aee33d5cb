import sqlalchemy as sa
from alembic import op

revision = "create"
down_revision = None


def upgrade():
    people = op.create_table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(20), nullable=False),
        sa.Column("age", sa.String(3)),
        sa.Column("fax", sa.Text),
    )
    op.bulk_insert(people, [{"name": "Ann Lee", "age": "41"}, {"name": "Bob", "age": ""}])


def downgrade():
    op.drop_table("people")

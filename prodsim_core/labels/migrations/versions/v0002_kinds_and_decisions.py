"""Tasks of several kinds, and decisions on findings."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("prodsim_tasks", Column("kind", Text, nullable=False, server_default="triplet"))
    op.create_table(
        "prodsim_decisions",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        *(
            Column(name, Text, nullable=False)
            for name in ("finding", "decision", "corrections", "catalog", "person")
        ),
        Column("decided_at", Double, nullable=False),
    )

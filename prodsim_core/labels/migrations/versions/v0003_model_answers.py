"""The answers of language models."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "prodsim_model_answers",
        *(Column(name, Text, primary_key=True) for name in ("model", "prompt", "question")),
        *(Column(name, Text, nullable=False) for name in ("kind", "listings", "choice", "left_side")),
        Column("answered_at", Double, nullable=False),
    )

"""The first tables."""

import uuid

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    state = op.create_table(
        "prodsim_state",
        Column("identity", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False),
    )
    op.bulk_insert(state, [{"identity": uuid.uuid4().hex, "revision": 0}])
    op.create_table(
        "prodsim_products",
        Column("digest", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("id", "title", "brand", "category")),
        Column("price", Double),
        *(Column(name, Text, nullable=False) for name in ("description", "image")),
    )
    op.create_table(
        "prodsim_labelers",
        Column("id", Integer, primary_key=True),
        Column("folded_name", Text, nullable=False, unique=True),
        Column("name", Text, nullable=False),
        Column("excluded", Boolean, nullable=False),
    )
    op.create_table(
        "prodsim_campaigns",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("plan", Text, nullable=False),
        Column("is_open", Boolean, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "prodsim_tasks",
        Column("id", Integer, primary_key=True),
        Column("digest", Text, nullable=False, unique=True),
        Column("campaign_id", Integer, ForeignKey("prodsim_campaigns.id")),
        *(Column(name, Text, nullable=False) for name in ("stream", "source")),
        *(
            Column(name, Text, ForeignKey("prodsim_products.digest"), nullable=False)
            for name in ("anchor", "first", "second")
        ),
        Column("no_shared_word", Boolean, nullable=False),
        *(Column(name, Integer, nullable=False) for name in ("wanted", "free")),
        *(Column(name, Text) for name in ("ruling", "ruled_by")),
        Column("created_at", Double, nullable=False),
    )
    op.create_index("prodsim_tasks_free", "prodsim_tasks", ["campaign_id", "stream", "free"])
    op.create_table(
        "prodsim_answers",
        Column("task_id", Integer, ForeignKey("prodsim_tasks.id"), primary_key=True),
        Column("labeler_id", Integer, ForeignKey("prodsim_labelers.id"), primary_key=True),
        *(Column(name, Text) for name in ("left_side", "choice")),
        *(Column(name, Double) for name in ("seconds", "shown_at", "answered_at")),
    )
    op.create_index("prodsim_answers_labeler", "prodsim_answers", ["labeler_id", "answered_at"])
    op.create_index("prodsim_answers_choice", "prodsim_answers", ["choice"])
    op.create_table(
        "prodsim_test_sets",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "prodsim_frozen",
        Column("test_set_id", Integer, ForeignKey("prodsim_test_sets.id"), primary_key=True),
        Column("task_id", Integer, ForeignKey("prodsim_tasks.id"), primary_key=True),
        Column("choice", Text, nullable=False),
        Column("answers", Integer, nullable=False),
    )

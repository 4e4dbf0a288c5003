"""The label store's tables. Any change here needs a new file in migrations/versions."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

SCHEMA_VERSION = "0003"
VERSION_TABLE = "prodsim_version"

# The prefix lets the store share a PostgreSQL database with other programs. Times are seconds since 1970.
metadata = MetaData()

state = Table(
    "prodsim_state",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

# One row for each way in which a product was shown; never changed.
products = Table(
    "prodsim_products",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("brand", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("price", Double),
    Column("description", Text, nullable=False),
    Column("image", Text, nullable=False),
)

labelers = Table(
    "prodsim_labelers",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("folded_name", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("excluded", Boolean, nullable=False),
)

campaigns = Table(
    "prodsim_campaigns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("plan", Text, nullable=False),  # JSON
    Column("is_open", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
)

tasks = Table(
    "prodsim_tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("campaign_id", ForeignKey(campaigns.c.id)),
    Column("stream", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("anchor", ForeignKey(products.c.digest), nullable=False),
    # In the order of their ids, then titles.
    Column("first", ForeignKey(products.c.digest), nullable=False),
    Column("second", ForeignKey(products.c.digest), nullable=False),
    Column("no_shared_word", Boolean, nullable=False),
    Column("wanted", Integer, nullable=False),  # The cap on answers; 0 for a task that is not handed out.
    Column("free", Integer, nullable=False),  # `wanted`, less the places that are held or answered.
    Column("ruling", Text),  # The lead's verdict, or the known answer of a check.
    Column("ruled_by", Text),
    Column("created_at", Double, nullable=False),
    Column("kind", Text, nullable=False, server_default="triplet"),
    Index("prodsim_tasks_free", "campaign_id", "stream", "free"),
)

# A row without a choice is a task that the labeler holds.
answers = Table(
    "prodsim_answers",
    metadata,
    Column("task_id", ForeignKey(tasks.c.id), primary_key=True),
    Column("labeler_id", ForeignKey(labelers.c.id), primary_key=True),
    Column("left_side", Text),  # "first" or "second"; empty where no sides were shown.
    Column("choice", Text),
    Column("seconds", Double),
    Column("shown_at", Double),
    Column("answered_at", Double),
    Index("prodsim_answers_labeler", "labeler_id", "answered_at"),
    Index("prodsim_answers_choice", "choice"),
)

test_sets = Table(
    "prodsim_test_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
)

frozen = Table(
    "prodsim_frozen",
    metadata,
    Column("test_set_id", ForeignKey(test_sets.c.id), primary_key=True),
    Column("task_id", ForeignKey(tasks.c.id), primary_key=True),
    Column("choice", Text, nullable=False),
    Column("answers", Integer, nullable=False),
)

# On findings. Rows are only ever added.
decisions = Table(
    "prodsim_decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("finding", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("corrections", Text, nullable=False),  # JSON
    Column("catalog", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("decided_at", Double, nullable=False),
)

# Apart from `answers`, so that nothing can count one as a person's or show it to a labeler.
model_answers = Table(
    "prodsim_model_answers",
    metadata,
    Column("model", Text, primary_key=True),
    Column("prompt", Text, primary_key=True),  # Its version, and a digest of the guidelines.
    Column("question", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column(
        "listings", Text, nullable=False
    ),  # JSON: the id and title of the anchor, the first and the second.
    Column("choice", Text, nullable=False),
    Column("left_side", Text, nullable=False),
    Column("answered_at", Double, nullable=False),
)

# The public API. The manual shows what Python users need; the command and the pages use the rest.
from .builds.build import Build as Build
from .builds.estimate import estimate_seconds as estimate_seconds, in_words as in_words
from .builds.manifest import Manifest as Manifest
from .builds.own_methods import Added as Added
from .builds.recognition import Recognition as Recognition
from .builds.update_plan import UpdatePlan as UpdatePlan
from .catalog.catalog import Catalog as Catalog
from .catalog.cells.exchange import RatesNeeded as RatesNeeded
from .catalog.cells.money import money as money
from .catalog.columns.choice import (
    Choice as Choice,
    ColumnChoiceNeeded as ColumnChoiceNeeded,
    ConfirmationNeeded as ConfirmationNeeded,
)
from .catalog.columns.headers import COLUMN_ROLES as COLUMN_ROLES
from .catalog.columns.roles import (
    COLUMN_OPTIONS as COLUMN_OPTIONS,
    DECIMAL as DECIMAL,
    ENCODING as ENCODING,
    RATES as RATES,
)
from .catalog.exports import (
    TableFormat as TableFormat,
    format_of as format_of,
    table_bytes as table_bytes,
    write_parts as write_parts,
    write_table as write_table,
)
from .catalog.formats.any_file import SUFFIXES as SUFFIXES
from .catalog.formats.source import ENCODINGS as ENCODINGS
from .catalog.health import Problem as Problem, check_health as check_health
from .catalog.reader import CatalogFile as CatalogFile, read_catalog as read_catalog
from .catalog.revision import Changes as Changes
from .catalog.summary import column_summary as column_summary
from .catalog.uploads import Uploads as Uploads, safe_file_name as safe_file_name
from .evaluation.evaluation import Evaluation as Evaluation
from .evaluation.experiment import (
    EXPERIMENT_DIMENSIONS as EXPERIMENT_DIMENSIONS,
    EXPERIMENT_METHODS as EXPERIMENT_METHODS,
    published_claims as published_claims,
)
from .evaluation.pair_scores import PairScores as PairScores
from .evaluation.pair_tuning import PairTuning as PairTuning
from .evaluation.results import EvaluationResults as EvaluationResults
from .evaluation.search_tuning import SearchTuning as SearchTuning
from .evaluation.searches import SearchScores as SearchScores
from .evaluation.triplets import NothingToScore as NothingToScore, Triplets as Triplets
from .evaluation.tuning import (
    FEWEST_TRIPLETS as FEWEST_TRIPLETS,
    TUNED as TUNED,
    TUNING_FIGURES as TUNING_FIGURES,
    Tuning as Tuning,
)
from .indexes.filters import Filter as Filter
from .insights.disagreement import Disagreement as Disagreement
from .insights.findings import FindingKind as FindingKind, Findings as Findings
from .insights.insights import Insights as Insights
from .judges.chat import ChatJudge as ChatJudge
from .judges.questions import DEFAULT_ASK as DEFAULT_ASK, Judge as Judge, Question as Question
from .labels.answers.decisions import Decision as Decision
from .labels.campaigns import (
    LARGEST_GOLD_SHARE as LARGEST_GOLD_SHARE,
    LONGEST_GUIDELINES as LONGEST_GUIDELINES,
    MOST_PEOPLE_A_TASK as MOST_PEOPLE_A_TASK,
    MOST_PRACTICE as MOST_PRACTICE,
    MOST_TRIPLETS as MOST_TRIPLETS,
    Campaign as Campaign,
    Plan as Plan,
)
from .labels.desk import Desk as Desk
from .labels.store import LabelStore as LabelStore
from .labels.tasks.content import (
    CHECKS as CHECKS,
    DERIVED as DERIVED,
    ROLES as ROLES,
    STREAMS as STREAMS,
    UNNAMED as UNNAMED,
    Product as Product,
    TaskContent as TaskContent,
    shared_words as shared_words,
    snapshots as snapshots,
)
from .labels.tasks.kinds import TASK_KINDS as TASK_KINDS
from .labels.tasks.views import Task as Task
from .maps.colours import colour_choices as colour_choices
from .maps.inspection import (
    Placement as Placement,
    place_on_map as place_on_map,
    summarise_selection as summarise_selection,
)
from .maps.maps import Maps as Maps
from .maps.product_map import (
    PROJECTIONS as PROJECTIONS,
    MapSpec as MapSpec,
    ProductMap as ProductMap,
    side_by_side as side_by_side,
)
from .maps.view import Look as Look, MapView as MapView, has_thumbnails as has_thumbnails
from .matching.differences import SideBySide as SideBySide
from .methods.contract import (
    Explanation as Explanation,
    Method as Method,
    Training as Training,
    TrainingReport as TrainingReport,
)
from .methods.entry import Cost as Cost, MethodEntry as MethodEntry
from .methods.registry import (
    METHODS as METHODS,
    default_methods as default_methods,
    method_entry as method_entry,
    method_label as method_label,
    not_registered as not_registered,
    register as register,
)
from .methods.settings import Settings as Settings
from .pictures.thumbnails import (
    THUMBNAIL_ADDRESS as THUMBNAIL_ADDRESS,
    Thumbnails as Thumbnails,
    thumbnail_address as thumbnail_address,
)
from .prices.estimator import Estimate as Estimate, Prices as Prices
from .review.audit import Audit as Audit
from .review.review import Review as Review
from .runtime.errors import CannotTrain as CannotTrain, ProdsimError as ProdsimError
from .search.bulk import Coverage as Coverage, Lists as Lists
from .search.comparison import Comparison as Comparison, side_by_side_methods as side_by_side_methods
from .search.examples import Example as Example, examples as examples
from .search.outside import read_lines as read_lines
from .search.query import Query as Query, query_fields as query_fields
from .search.rules import Rules as Rules
from .tour.scenes import MapScene as MapScene, Showdown as Showdown, Story as Story
from .tour.slides import Slide as Slide, slides_of as slides_of
from .tour.views import LONGEST_HEADING as LONGEST_HEADING, SavedView as SavedView
from .tour.vote import (
    VOTE_CHOICES as VOTE_CHOICES,
    Vote as Vote,
    draw_ballot as draw_ballot,
    read_votes as read_votes,
    tally as tally,
)
from .vectors.encoding import Encoding as Encoding, Pairs as Pairs, unit_rows as unit_rows
from .workspace.matches import Matches as Matches, MatchSummary as MatchSummary
from .workspace.workspace import Workspace as Workspace

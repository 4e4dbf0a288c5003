# The public API: the names that the manual shows.
from .builds.build import Build as Build
from .catalog.columns.choice import ConfirmationNeeded as ConfirmationNeeded
from .catalog.reader import read_catalog as read_catalog
from .indexes.filters import Filter as Filter
from .judges.chat import ChatJudge as ChatJudge
from .judges.questions import Question as Question
from .labels.campaigns import Plan as Plan
from .maps.product_map import MapSpec as MapSpec, side_by_side as side_by_side
from .methods.contract import (
    Explanation as Explanation,
    Method as Method,
    Training as Training,
    TrainingReport as TrainingReport,
)
from .methods.entry import Cost as Cost
from .methods.registry import register as register
from .methods.settings import Settings as Settings
from .review.matches import Matches as Matches
from .runtime.errors import CannotTrain as CannotTrain, ProdsimError as ProdsimError
from .search.comparison import Comparison as Comparison
from .search.rules import Rules as Rules
from .vectors.encoding import Encoding as Encoding, unit_rows as unit_rows
from .workspace.workspace import Workspace as Workspace

from .builds.build import Build as Build
from .builds.updating import UpdatePlan as UpdatePlan
from .catalog.catalog import Catalog as Catalog
from .catalog.reader import read_catalog as read_catalog
from .catalog.revision import Changes as Changes
from .labels.campaigns import Plan as Plan
from .maps.product_map import MapSpec as MapSpec, side_by_side as side_by_side
from .methods.contract import (
    Explanation as Explanation,
    Method as Method,
    Training as Training,
    TrainingReport as TrainingReport,
)
from .methods.entry import Cost as Cost, MethodEntry as MethodEntry
from .methods.registry import register as register
from .methods.settings import Settings as Settings
from .querying.comparison import Comparison as Comparison
from .runtime.errors import CannotTrain as CannotTrain, ProdsimError as ProdsimError
from .search.filters import Filter as Filter
from .vectors.encoding import Encoding as Encoding, Pairs as Pairs, unit_rows as unit_rows
from .workspace.matches import Matches as Matches
from .workspace.workspace import Workspace as Workspace

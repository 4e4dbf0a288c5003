"""Making builds with every feature's stage. Each registers itself as its module is imported here."""

import prodsim_core.matching.frozen
import prodsim_core.search.typed_query  # noqa: F401
from prodsim_core.builds.migration import write_migrated as write_migrated
from prodsim_core.builds.order import BuildOrder as BuildOrder

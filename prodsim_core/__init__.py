"""Explore product similarity in an e-commerce catalog. Start from `Workspace`."""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so `prodsim --help` does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

import pytest

from prodsim_core import Workspace
from prodsim_core.catalog.catalog import Catalog
from prodsim_core.catalog.schema import as_products


@pytest.fixture
def of_titles(tmp_path):
    """A workspace of bare titles: no category, brand or price."""

    def build(titles, methods=("tfidf",)):
        products = as_products({"id": f"{row:03}", "title": title} for row, title in enumerate(titles))
        workspace = Workspace(tmp_path / "titles")
        workspace.build(Catalog(products), methods=methods)
        return workspace

    return build

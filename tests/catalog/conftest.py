import pytest

from prodsim_core.catalog.reader import read_catalog


@pytest.fixture
def saved(tmp_path):
    def save(content, name="catalog.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """`read(text, title="nama")` is the Catalog of a file with that text."""
    return lambda content, name="catalog.csv", **columns: read_catalog(saved(content, name), columns)

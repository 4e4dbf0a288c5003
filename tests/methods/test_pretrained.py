import pytest

from prodsim_core.methods.pretrained import _prefix


@pytest.mark.parametrize(
    ("name", "prompts", "default", "expected"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", {"query": "", "document": ""}, None, ""),
        ("intfloat/multilingual-e5-base", {}, None, "query: "),
        ("intfloat/multilingual-e5-large-instruct", {}, None, ""),
        ("own", {"query": "q: ", "passage": "p: "}, None, "q: "),
        ("own", {"query": "Find passages for: ", "document": ""}, None, ""),
        ("own", {"query": "q: ", "document": "d: ", "sts": "similar: "}, "sts", "similar: "),
    ],
)
def test_the_prefix_follows_the_model(name, prompts, default, expected):
    assert _prefix(name, prompts, default) == expected

"""The table from name to method. It imports no method until one is asked for."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from prodsim_core.runtime.errors import unknown_choice

if TYPE_CHECKING:
    from prodsim_core.methods.contract import Method


@dataclass(frozen=True)
class MethodEntry:
    name: str
    label: str
    summary: str
    family: str
    implementation: str

    def load_class(self) -> "type[Method]":
        method_class: type[Method] = resolve_name(f"prodsim_core.methods.{self.implementation}")
        return method_class


_ENTRIES = (
    MethodEntry(
        "hybrid",
        "Hybrid",
        "Weighs spelling, model numbers and the kind of product in one score.",
        "hybrid",
        "hybrid.method:Hybrid",
    ),
    MethodEntry(
        "tuned",
        "Tuned hybrid",
        "Hybrid, adapted to what your team's labels call similar.",
        "hybrid",
        "tuned.method:Tuned",
    ),
    MethodEntry(
        "word-embedding",
        "Word embedding",
        "Averages the title's word vectors from a network that learnt to predict prices.",
        "network",
        "word_embedding:WordEmbedding",
    ),
    MethodEntry(
        "concat-layer",
        "Concatenated layer",
        "The price network's view of the whole listing: words, letters, brand and category.",
        "network",
        "concat_layer:ConcatLayer",
    ),
    MethodEntry(
        "cbow-avg",
        "CBOW average",
        "Averages word vectors learnt by guessing each word from the rest of its title.",
        "word2vec",
        "word2vec:CbowAvg",
    ),
    MethodEntry(
        "cbow-wc",
        "CBOW weighted",
        "The CBOW average with rare words counting more, and what all titles share removed.",
        "word2vec",
        "word2vec:CbowWc",
    ),
    MethodEntry(
        "sg-avg",
        "Skip-gram average",
        "Averages word vectors learnt by guessing the rest of a title from each word.",
        "word2vec",
        "word2vec:SkipGramAvg",
    ),
    MethodEntry(
        "sg-wc",
        "Skip-gram weighted",
        "The skip-gram average with rare words counting more, and what all titles share removed.",
        "word2vec",
        "word2vec:SkipGramWc",
    ),
    MethodEntry(
        "tfidf",
        "TF-IDF",
        "Counts the runs of letters that two titles share; rare ones count more.",
        "tfidf",
        "tfidf:Tfidf",
    ),
    MethodEntry(
        "pretrained",
        "Pretrained model",
        "A general language model that has not seen your catalog.",
        "pretrained",
        "pretrained:Pretrained",
    ),
)
METHODS = {entry.name: entry for entry in _ENTRIES}

LARGE_CATALOG = 100_000
_ON_REQUEST = ("tuned", "pretrained")
_DEFAULT_WHEN_LARGE = ("hybrid", "word-embedding", "concat-layer", "cbow-wc")


def method_entry(name: str) -> MethodEntry:
    if name not in METHODS:
        raise unknown_choice("method", name, METHODS)
    return METHODS[name]


def default_methods(products: int) -> list[str]:
    if products > LARGE_CATALOG:
        return list(_DEFAULT_WHEN_LARGE)
    return [name for name in METHODS if name not in _ON_REQUEST]

"""What a caller's arguments ask for: the query, the methods, or the vectors."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from prodsim_core.builds.build import Build
from prodsim_core.indexes.filters import as_text
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.lists import check_weights
from prodsim_core.search.outside import Products, every_row
from prodsim_core.search.query import Query, listed_query, photo_query, require_photo_method, typed_query
from prodsim_core.search.rules import Rules
from prodsim_core.vectors.encoding import Matrix


def query_of(
    build: Build,
    text: str | None,
    id: str | int | None,
    fields: Mapping[str, object] | None,
    photo: str | Path | bytes | None,
) -> Query:
    if sum(given is not None for given in (text, id, photo)) != 1 or (fields and text is None):
        raise ProdsimError(
            "Give either a title, with any other fields, or the id of a listed product, or a photo."
        )
    if photo is not None:
        return photo_query(build, photo)
    return typed_query(build, as_text(text), fields) if id is None else listed_query(build, id)


def chosen_methods(build: Build, rules: Rules, asked: list[str], for_photo: bool = False) -> list[str]:
    """Those asked for, or else the rules' own, or else the build's."""
    own = [rules.method] if rules.method else []
    if for_photo and not asked:
        asked = [rules.method if rules.method in build.photo_methods else require_photo_method(build)]
    names = asked or own or [build.default_method]
    check_weights(build, rules, [*names, *own])
    return names


def matrix_of(build: Build, products: Products, method: str | None) -> Matrix:
    encoding = build.method(method or build.default_method).encode(every_row(build, products))
    if issparse(encoding.vectors):
        return encoding.vectors
    return np.where(encoding.known[:, None], encoding.vectors, np.float32("nan"))

"""Encoding a catalog across a Ray cluster whose nodes all see the workspace at the same path."""

import logging
import os
import shutil
import socket
import uuid
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from prodsim_core.builds.table import ProductTable
from prodsim_core.methods.contract import ROWS_AT_ONCE, Method
from prodsim_core.runtime.errors import MissingExtra, ProdsimError
from prodsim_core.vectors.encoding import Encoding
from prodsim_core.vectors.storage import load_encoding, save_encoding

_LEAST_TASKS = 16
_CONNECT_SECONDS = 10


def connect(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray.data
    except ImportError as error:
        raise MissingExtra("ray", "Encoding on a Ray cluster") from error
    if ray.is_initialized():
        return
    try:
        if address != "auto":
            # Left to itself, Ray retries a dead address for many minutes.
            parts = urlsplit(f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise ProdsimError(
            f"No Ray cluster answers at '{address}'. Start one with `ray start --head`, and give its HOST:PORT."
        ) from error
    ray.data.DataContext.get_current().enable_progress_bars = False


def encode_on_cluster(table: Path, kind: type[Method], model: Path) -> Iterator[Encoding]:
    """Each task reads its own rows and writes its own shard, so that Ray may repeat one whose worker died."""
    import ray.data

    products = len(ProductTable(table))
    size = min(ROWS_AT_ONCE, -(-products // _LEAST_TASKS))
    tasks = -(-products // size)
    shards = model.with_name("shards")
    encode = partial(
        _encode_shard, table=str(table), kind=kind, model=str(model), shards=str(shards), size=size
    )
    work = ray.data.range(tasks, override_num_blocks=tasks).map(encode)
    finished: dict[int, str] = {}
    due = 0
    try:
        for result in work.iter_rows():
            finished[result["id"]] = result["shard"]
            while due in finished:
                yield load_encoding(shards / finished[due])
                shutil.rmtree(shards / finished.pop(due), ignore_errors=True)
                due += 1
    except ray.exceptions.RayError as error:
        raise ProdsimError(
            f"Encoding on the cluster failed: {str(error).strip().splitlines()[-1]} "
            "Every node needs this version of prodsim, and the workspace at the same path."
        ) from error
    shutil.rmtree(shards, ignore_errors=True)


def _encode_shard(
    task: dict[str, Any], table: str, kind: type[Method], model: str, shards: str, size: int
) -> dict[str, Any]:
    method, products = _open(table, kind, model)
    rows = np.arange(task["id"] * size, min((task["id"] + 1) * size, len(products)))
    shard = uuid.uuid4().hex
    save_encoding(Path(shards) / shard, [method.encode(products.take(rows))])
    return {"id": task["id"], "shard": shard}


@lru_cache(maxsize=1)
def _open(table: str, kind: type[Method], model: str) -> tuple[Method, ProductTable]:
    return kind.load(Path(model)), ProductTable(Path(table))

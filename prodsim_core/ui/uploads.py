"""Uploaded files that are read once and not kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from prodsim_core.catalog.uploads import safe_file_name
from prodsim_core.runtime.progress import Progress
from prodsim_core.ui.text import plain

T = TypeVar("T")


@contextmanager
def saved_upload(upload: UploadedFile) -> Iterator[Path]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / safe_file_name(upload.name)
        path.write_bytes(upload.getvalue())
        yield path


def remembered(name: str, key: object, compute: Callable[[Progress], T]) -> T:
    """The visitor's latest result only, so that a redraw does not repeat the work. It shows the progress."""
    bar = st.empty()

    def progress(stage: str, done: float) -> None:
        bar.progress(min(done, 1.0), plain(stage))

    if st.session_state.get(name, (None,))[0] != key:
        st.session_state[name] = key, compute(progress)
        bar.empty()
    result: T = st.session_state[name][1]
    return result

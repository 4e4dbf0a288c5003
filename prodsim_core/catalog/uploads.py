"""Uploaded files, kept so that a closed tab and a background build can find them again.

An upload is known only by a token made from its content: no name or address from a visitor becomes a path.
"""

import hashlib
import re
import shutil
from pathlib import Path

from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.runtime.files import write_bytes

_TOKEN = re.compile(r"[0-9a-f]{20}")
_KEPT = 5


def safe_file_name(name: str) -> str:
    """The end of the name, in letters, digits and a few marks that mean nothing to a file system."""
    last_part = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w .()\-]", "_", last_part)[-50:].strip(". ") or "catalog"


class Uploads:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, name: str, content: bytes) -> str:
        """Store a file and give its token. Only the newest few are kept."""
        name = safe_file_name(name)
        digest = hashlib.sha256(name.encode())
        digest.update(content)
        token = digest.hexdigest()[:20]
        try:
            write_bytes(self.folder / token / name, content)
        except OSError as error:
            raise ProdsimError(f"The upload could not be stored: {error.strerror or error}.") from error
        stored = [path for path in self.folder.iterdir() if _TOKEN.fullmatch(path.name)]
        for old in sorted(stored, key=lambda path: path.stat().st_mtime_ns)[:-_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
        return token

    def path_of(self, token: str) -> Path | None:
        return next((self.folder / token).glob("[!.]*"), None) if _TOKEN.fullmatch(token) else None

"""What reading a study keeps for next time: the tallies of logs, and what trying out users' policies showed."""

import shutil
import tempfile
from pathlib import Path

from mabreport.core import disk

CACHE = "cache"
"""Its folder in the store. Each file is named by what it was made from, and any may be deleted."""


class DraftCache:
    """A scratch view of the store's cache. What is added to it is lost unless it is kept, so a dry run adds nothing."""

    def __init__(self, store: Path) -> None:
        self._kept, self._scratch = store.absolute() / CACHE, tempfile.TemporaryDirectory(prefix="mabreport-")
        self.folder = Path(self._scratch.name)
        if self._kept.is_dir():
            shutil.copytree(self._kept, self.folder, copy_function=_link, dirs_exist_ok=True)

    def keep(self) -> None:
        """Copy the new files into the store, and remove the scratch folder."""
        for path in self.folder.rglob("*"):
            if path.is_file() and not path.is_symlink():
                disk.write(self._kept / path.relative_to(self.folder), path.read_bytes())
        self._scratch.cleanup()


def _link(original: str, link: str) -> None:
    Path(link).symlink_to(original)

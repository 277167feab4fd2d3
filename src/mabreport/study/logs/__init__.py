"""Reads the logs that environments of `kind: data` replay.

A log holds personal data, so a study keeps only each arm's tally of (reward, count). `table` finds the rows, `records`
counts them, `cells` reads their numbers, `totals` and `tallying` refuse what would be misread, and `stored` keeps
the result.
"""

from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath

from mabreport.core.experiment import Json
from mabreport.study import limits
from mabreport.study.files import NamedFiles, inner_name
from mabreport.study.logs import stored
from mabreport.study.logs.model import Layout, Log
from mabreport.study.logs.table import folded, tidy
from mabreport.study.reader import Location
from mabreport.study.schema import shown

_SHAPES = "Give `arm:` and `reward:`, with `trials:` if a row counts several pulls; or `columns:`, one for each arm."


@dataclass
class Logs:
    """The logs of one study. Each is read once, however many entries name it."""

    files: NamedFiles
    cache: Path | None
    tally_files: dict[str, bytes] = field(default_factory=dict)
    """By their paths within the study."""
    _read: dict[tuple[Path, Layout, tuple[str, ...]], Log] = field(default_factory=dict)

    def read(self, entry: Json, location: Location) -> tuple[Log, str]:
        """The arms that a validated entry picks from its log or tally file, and the name of their own tally file."""
        layout = Layout(entry["arm"], entry["reward"], entry["trials"], tuple(entry["columns"] or ()))
        names = tuple(entry["names"] or ())
        if entry["file"].endswith(stored.SUFFIX):
            log = self._read_tally(entry["file"], layout, location)
        else:
            log = self._read_csv(entry["file"], layout, names, location)
        log = self._picked(log, names, location) if names else log
        content, stem = stored.encode(log), log.file.removesuffix(PurePosixPath(log.file).suffix)
        choices = (f"{stem}{f'-{number}' if number > 1 else ''}{stored.SUFFIX}" for number in count(1))
        return log, next(name for name in choices if self.tally_files.setdefault(name, content) == content)

    def _read_csv(self, typed: str, layout: Layout, names: tuple[str, ...], location: Location) -> Log:
        document, path = self.files.document, self.files.path(typed)
        if layout.columns and layout != Layout(columns=layout.columns):
            raise document.error((*location, "columns"), "is given beside arm, reward or trials", _SHAPES)
        if not layout.columns and not (layout.arm and layout.reward):
            raise document.error((*location, "reward" if layout.arm else "arm"), "is missing", _SHAPES)
        if len(set(map(folded, layout.headings))) < len(layout.headings):
            raise document.error(location, "names one column twice", _SHAPES)
        if (path, layout, names) not in self._read:
            with self.files.reading(path, (*location, "file")):
                self._read[path, layout, names] = stored.read_log(path, inner_name(typed), layout, names, self.cache)
        return self._read[path, layout, names]

    def _read_tally(self, typed: str, layout: Layout, location: Location) -> Log:
        _, content = self.files.read_bytes(typed, (*location, "file"), limits.TALLY_BYTES)
        log = stored.decode(content, self.files.path(typed))
        if layout not in (Layout(), log.layout):
            problem = f"is {typed}, a tally of other columns: {', '.join(log.layout.headings)}"
            raise self.files.document.error((*location, "file"), problem, "Give those, or give the log itself.")
        return replace(log, file=inner_name(log.file))

    def _picked(self, log: Log, names: tuple[str, ...], location: Location) -> Log:
        as_typed, in_any_case = {arm.name: arm for arm in log.arms}, {folded(arm.name): arm for arm in log.arms}
        picked = {}
        for index, name in enumerate(names):
            arm = as_typed.get(tidy(name)) or in_any_case.get(folded(name))
            if arm is None or arm.name in picked:
                cause = "which is listed before" if arm else f"an arm that has no data in {log.file}"
                remedy = (
                    "Give each arm once, as the file spells it. In a log, `names` picks arms, and does not rename them."
                )
                raise self.files.document.error((*location, "names", index), f"is {shown(name)}, {cause}", remedy)
            picked[arm.name] = arm
        return replace(log, arms=tuple(picked.values()))

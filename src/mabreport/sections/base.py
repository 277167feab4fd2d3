"""What a section declares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from numpy.typing import NDArray

from mabreport.analysis.reduced import Arrays, Reduced
from mabreport.core.experiment import Json
from mabreport.exhibits.figure import Figure
from mabreport.exhibits.table import Table
from mabreport.sections.view import RunView, View
from mabreport.simulation.recording import Recording
from mabreport.study.model import Run

Seen = TypeVar("Seen", bound=View, covariant=True)
Numbers = TypeVar("Numbers")


class Section(Generic[Seen]):
    """One topic, for one view of the results. Its template asks it for facts, and makes no judgement itself."""

    name: ClassVar[str]
    """Its anchor, and its template `NAME.html.j2`."""
    title: str

    def __init__(self, view: Seen) -> None:
        self.view = view

    @property
    def applies(self) -> bool:
        return True

    @property
    def has_findings(self) -> bool:
        """Whether `NAME-findings.html.j2` has items to add to the findings at the top."""
        return False

    @property
    def urgent(self) -> bool:
        """Whether it is what the study is about, and so comes right after the findings."""
        return False

    @property
    def mentioned(self) -> list[RunView]:
        """The runs that its findings name."""
        return []

    def key_figure(self) -> Figure | None:
        """The figure to stand beside the findings, if this topic is the study's main one."""
        return None

    def figures(self) -> Iterable[Figure | None]:
        return ()

    def tables(self) -> Iterable[Table | None]:
        return ()

    def theory(self) -> Json:
        """Its part of `theory` in results.json, whether or not it applies."""
        return {}


@dataclass(frozen=True)
class Measurement(Generic[Numbers]):
    """Numbers that a section takes of each run, while the run's recording is at hand."""

    key: str
    """In results.json."""
    kind: type[Numbers]
    take: Callable[[Run, Reduced, Recording], tuple[Numbers, Arrays] | None]
    """Gives the numbers and any further arrays, or None for a run that they mean nothing for."""
    columns: Callable[[Arrays], Mapping[str, NDArray[Any]]] = lambda arrays: {}
    """What it adds to the run's curves.csv and arms.csv."""

    def taken(self, runs: Iterable[RunView]) -> dict[RunView, Numbers]:
        """The numbers of those runs that have them."""
        return {run: run.reduced.measured[self.key] for run in runs if self.key in run.reduced.measured}

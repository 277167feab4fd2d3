"""A study once it has been read: self-contained, with the content of every file that it names."""

from dataclasses import dataclass, field
from typing import Any

from mabreport.core.experiment import Agent, Experiment, Json
from mabreport.study.text import AuthorText


@dataclass(frozen=True)
class NamedEnvironment:
    """An environment as the report knows it."""

    id: str
    label: str
    settings: Json
    """Its keys in the study file, with no sweep left, every default filled in, and `arms`, `steps` and `episodes`."""
    experiment: Experiment
    names: tuple[str, ...] | None = None
    """Of its arms."""
    entry: int = 0
    """The item of `environments:` that it comes from."""
    swept: dict[str, Any] = field(default_factory=dict)
    """Its value of each key that its entry sweeps."""
    blank_rows: int = 0
    """The rows of its log that were left out, because their reward is blank."""
    tally_file: str | None = None
    """For arms that replay a log, a key of `Study.tallies`."""

    def arm_name(self, arm: int) -> str:
        return self.names[arm] if self.names else f"arm {arm}"


@dataclass(frozen=True)
class Run:
    """One agent in one environment."""

    experiment: Experiment
    agent: Agent
    label: str
    """The agent's, which is the same in every environment."""
    id: str
    """Its folder in the results, and its key in values.tex: `AGENT`, or `ENVIRONMENT/AGENT`."""
    entry: int
    """The item of `agents:` that it comes from."""
    environment: int = 0
    """An index into `Study.environments`."""

    @property
    def agent_id(self) -> str:
        return self.id.rpartition("/")[2]


@dataclass(frozen=True)
class PublishedValue:
    """Someone else's figure for one of our runs."""

    source: str
    run: int
    """An index into `Study.runs`."""
    quantity: str
    step: int
    """One of the run's recorded steps."""
    value: float
    rounding: float
    """Half a unit of its last digit as typed."""
    episodes: int | None
    """None if the value is exact."""


@dataclass(frozen=True)
class Study:
    """What a study file describes. It holds no path outside the study, and no row of a log."""

    name: str
    """Of its results folder."""
    settings: Json
    """The study file with every default filled in."""
    environments: list[NamedEnvironment]
    runs: list[Run]
    """Environment by environment."""
    text: AuthorText | None = None
    templates: dict[str, str] = field(default_factory=dict)
    figure_style: str | None = None
    """The content of the matplotlib style file for PDF figures."""
    published: list[PublishedValue] = field(default_factory=list)
    tallies: dict[str, bytes] = field(default_factory=dict)
    """The tally files that stand for its logs, which are never published, by their paths within the study."""

    def runs_in(self, environment: int) -> list[int]:
        """The indices of this environment's runs."""
        return [index for index, run in enumerate(self.runs) if run.environment == environment]

    @property
    def sweeps(self) -> list[list[int]]:
        """For each environment, and each entry that makes several agents, the indices of their runs."""
        entries: dict[tuple[int, int], list[int]] = {}
        for index, run in enumerate(self.runs):
            entries.setdefault((run.environment, run.entry), []).append(index)
        return [indices for indices in entries.values() if len(indices) > 1]

    @property
    def files(self) -> dict[str, bytes]:
        """Each file that the study reads and that may be published, by its path relative to the study file."""
        files = {name: content for run in self.runs if run.agent.code for name, content in run.agent.code.files.items()}
        files |= {f"{self.settings['templates']}/{name}": text.encode() for name, text in self.templates.items()}
        if self.figure_style is not None:
            files[self.settings["figure_style"]] = self.figure_style.encode()
        return files | self.tallies | (self.text.files if self.text else {})

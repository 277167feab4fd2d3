"""A study's results, as results.json holds them. docs/results.md describes each key."""

from dataclasses import dataclass, field

from mabreport.analysis.comparison import Standing, Sweep
from mabreport.analysis.published import Agreement
from mabreport.analysis.reduced import Decision, Final, FirstEpisode, Horizon
from mabreport.analysis.verdict import CheckResult
from mabreport.core.experiment import Json

FORMAT = 2


@dataclass(frozen=True)
class Claim:
    sentence: str
    holds: bool


@dataclass(frozen=True)
class EnvironmentResult:
    id: str
    label: str
    settings: Json
    ranking: list[Standing]
    theory: Json


@dataclass(frozen=True)
class RunResult:
    policy: str
    params: Json
    label: str
    id: str
    environment: int
    compiled: bool
    digest: str
    final: Final
    horizons: list[Horizon]
    first_episode: FirstEpisode
    decision: Decision | None
    """Format 1 did not record it."""
    checks: list[CheckResult]
    measured: Json = field(default_factory=dict)
    """What sections have measured. In the file, its keys stand beside the others."""


@dataclass(frozen=True)
class StudyResult:
    format: int
    """The format that these results were written in."""
    study: Json
    files: dict[str, str]
    digest: str
    versions: dict[str, str]
    environments: list[EnvironmentResult]
    agents: list[RunResult]
    sweeps: list[Sweep]
    published: list[Agreement]
    method: Json
    claims: list[Claim]

    def name(self, run: RunResult) -> str:
        """The run's label, with its environment's if there are several."""
        return f"{run.label} in {self.environments[run.environment].label}" if self.environments[1:] else run.label

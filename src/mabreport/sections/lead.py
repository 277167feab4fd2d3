"""Who leads in an environment, and how much the data can say of that lead."""

from dataclasses import dataclass

from mabreport.analysis.gaps import Gap, Reading
from mabreport.core.notation import counted
from mabreport.sections.view import EnvironmentView, RunView
from mabreport.simulation.recording import KEPT_EPISODES

FEW = 3
"""The finding gives only the number of more runs than this, unless they contend for the lead."""
LOOSE_CEILING = 1.5
"""A regret is quoted with its upper bound where that is this many times the end of its t interval."""


@dataclass(frozen=True)
class Lead:
    view: EnvironmentView
    few = FEW

    @property
    def leader(self) -> RunView:
        return self.view.ranked[0]

    @property
    def leaders(self) -> list[RunView]:
        """The runs that share the lowest regret of the sample."""
        return [run for run in self.view.ranked if run.standing.rank == 1]

    def followers(self, reading: str) -> list[RunView]:
        """The other runs, against which this is the strongest thing that can be said of the leader."""
        return [run for run in self.view.ranked if run.standing.rank > 1 and run.standing.reading == reading]

    @property
    def behind_on_average(self) -> list[RunView]:
        return self.followers(Reading.ON_AVERAGE)

    @property
    def behind_in_most_episodes(self) -> list[RunView]:
        return self.followers(Reading.IN_MOST_EPISODES)

    @property
    def not_separated(self) -> list[RunView]:
        return self.followers(Reading.NOT_SEPARATED)

    @property
    def usually_ahead(self) -> list[RunView]:
        """The runs with a higher mean regret that still beat the leader in most episodes."""
        return [run for run in self.view.ranked if run.standing.behind_leader.reading(-1) == Reading.IN_MOST_EPISODES]

    @property
    def level(self) -> list[RunView]:
        """The runs that no reading separates from the leader, in either direction."""
        ahead = self.usually_ahead
        return [run for run in self.not_separated if run not in ahead]

    @property
    def proven(self) -> bool:
        return not (self.behind_in_most_episodes or self.not_separated)

    @property
    def contenders(self) -> list[RunView]:
        """The runs that tables set in bold: the leaders, and all that are behind by neither reading."""
        return [*self.leaders, *self.not_separated] if self.view.runs[1:] else []

    @property
    def episodes(self) -> int:
        """How many episodes the sign test and the quantiles rest on."""
        return min(self.view.experiment.episodes, KEPT_EPISODES)

    @property
    def sample(self) -> str:
        """Those episodes in a sentence, as in "the first 10,000 episodes"."""
        first = "the first " if self.episodes < self.view.experiment.episodes else ""
        return first + counted(self.episodes, "episode")

    @property
    def ceiling_matters(self) -> bool:
        """Whether the leader's true regret could be far above its interval."""
        regret = self.leader.final.regret
        return (self.leader.standing.regret_at_most or 0) > LOOSE_CEILING * (regret.ci[1] or regret.mean)

    def tally(self, gap: Gap, sign: int = 1) -> str:
        """How often the agent did better that a gap of this sign favours, as in "in 97 of 100 episodes"."""
        better, worse = (gap.above, gap.below)[::sign]
        losses = f" (and worse in {worse:,})" if better + worse < self.episodes else ""
        return f"in {better:,} of {self.sample}{losses}"

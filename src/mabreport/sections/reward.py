"""What the agents earn, and how often they pull a best arm."""

from collections.abc import Iterator
from dataclasses import replace

from mabreport.exhibits.figure import Figure, Panel, Series
from mabreport.exhibits.table import Table, numbers
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.epsilon_greedy.line import LINE
from mabreport.sections.float16.demonstration import PRECISION
from mabreport.sections.limits import draws_in_full
from mabreport.sections.per_step import SHARES, per_step_figure
from mabreport.sections.view import EnvironmentView

ARMS_AS_COLUMNS = 5


class Reward(Section[EnvironmentView]):
    name, title = "results", "Reward"

    def figures(self) -> Iterator[Figure]:
        if not draws_in_full(self.view.whole.study):
            return
        yield from (self._mean_reward(), per_step_figure(self.view), self._best_share())
        if not PRECISION.taken(self.view.runs):  # or the float16 section has this figure
            stds = lines.lines(self.view, lambda run: (run.experiment.grid, run.arrays["mean_reward_std"]))
            yield std_figure(self.view, {"std": ("", stds)})

    def tables(self) -> Iterator[Table]:
        yield from (self._one_episode(), self._all_episodes())

    def _mean_reward(self) -> Figure:
        view, steps = self.view, self.view.experiment.grid
        levels = []
        for run, long_run in LINE.taken(run for run in view.runs if lines.is_named(view, run)).items():
            level = Series(f"{run.label} (theory)", steps, [long_run.line] * len(steps), style="dashed", legend=False)
            levels.append(replace(lines.styled(view, run, level), dashes=0))
        theory = " Thin dashed lines are what ε-greedy would earn if it knew the best arm." if levels else ""
        curves, marks = lines.curves(view, "mean_reward"), lines.change_marks(view.experiment)
        return Figure(
            "mean_reward",
            "Mean reward",
            f"Reward so far divided by the step, averaged over episodes.{theory}{lines.caption_end(view)}",
            [Panel("all", "step", "mean reward", curves + levels, log_x=not marks, marks=marks)],
        )

    def _best_share(self) -> Figure:
        curves, marks = lines.curves(self.view, "best_share"), lines.change_marks(self.view.experiment)
        return Figure(
            "best_share",
            "Share of pulls on the best arm",
            f"Of all pulls so far, the share that went to an arm with the highest mean.{lines.caption_end(self.view)}",
            [Panel("all", "step", "share of pulls", curves, log_x=not marks, y_range=SHARES, marks=marks)],
        )

    def _arms_as_columns(self) -> dict[int, str]:
        arms = self.view.experiment.environment.arms
        return {arm: self.view.named.arm_name(arm) for arm in range(arms if arms <= ARMS_AS_COLUMNS else 0)}

    def _one_episode(self) -> Table:
        firsts, arms = [run.reduced.statistics.first_episode for run in self.view.runs], self._arms_as_columns().items()
        return Table(
            "one_episode",
            "One episode",
            "Episode 1 of each agent, at the last step. Luck plays a part.",
            [
                columns.agents(self.view),
                numbers("Total reward", (first.total_reward for first in firsts), 0 if self.view.rewards.whole else 2),
                numbers("Mean reward", (first.mean_reward for first in firsts), 4),
                *(numbers(f"Pulls, {name}", [first.pulls[arm] for first in firsts], 0) for arm, name in arms),
                *(numbers(f"Estimate, {name}", [first.estimates[arm] for first in firsts], 3) for arm, name in arms),
            ],
        )

    def _all_episodes(self) -> Table:
        finals, arms = [run.final for run in self.view.runs], self._arms_as_columns().items()
        return Table(
            "all_episodes",
            "All episodes",
            "The mean across episodes at the last step, and in brackets their std.",
            [
                columns.agents(self.view),
                columns.means_and_stds("Mean reward", [final.mean_reward for final in finals]),
                columns.means_and_stds("Regret", [final.regret for final in finals]),
                *(
                    columns.means_and_stds(f"Estimate, {name}", [f.estimates[arm] for f in finals])
                    for arm, name in arms
                ),
            ],
        )


def std_figure(view: EnvironmentView, stds: dict[str, tuple[str, list[Series]]]) -> Figure:
    """The std of mean reward, with a panel for each name, title and set of lines."""
    return Figure(
        "mean_reward_std",
        "Std of mean reward",
        "The spread across episodes, where it is above zero. If steps were independent, it would fall tenfold "
        f"for every hundredfold in steps.{lines.which_agents(view)}",
        [
            Panel(name, "step", "std of mean reward", series, title, True, True)
            for name, (title, series) in stds.items()
        ],
        share_y=True,
        shared_legend=len(stds) > 1,
    )

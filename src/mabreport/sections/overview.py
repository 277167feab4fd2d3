"""The figures across agents. Each function returns None where the study has no such figure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mabreport.core.experiment import Agent, Json
from mabreport.core.notation import exact, significant
from mabreport.exhibits.figure import AGENT_COLOURS, INK, Figure, Panel, Series
from mabreport.sections.agent import NAIVE, REPAIRED
from mabreport.sections.field import Field
from mabreport.sections.sweeps import sweep_figures


def _bands(field: Field) -> str:
    return " Bands are 95% intervals of the mean, step by step." if field.study.experiment.episodes > 1 else ""


def mean_reward(field: Field) -> Figure:
    steps, summaries = field.study.experiment.grid, [agent.summary for agent in field.reduced]
    theory = [
        Series(f"{field.label(agent)} (theory)", steps, [line["line"]] * len(steps), colour, "dashed", legend=False)
        for agent, colour in field.colours.items()
        if (line := summaries[agent].get("theory"))
    ]
    dashes = " Dashed lines are what ε-greedy would earn if it knew the best arm." if theory else ""
    return Figure(
        "mean_reward",
        "Mean reward",
        f"Reward so far divided by the step, averaged over episodes.{_bands(field)}{dashes}{field.which_agents}",
        [Panel("all", "step", "mean reward", field.curves("mean_reward") + theory, log_x=True)],
    )


def mean_reward_std(field: Field) -> Figure:
    stds = {"std": ("", field.curves("mean_reward_std", band=False))}
    if field.study.experiment.float16_demo:
        stds = {
            "naive": (NAIVE, field.lines(lambda arrays: [arrays["float16_stds"][0, 0]])),
            "fixed": (REPAIRED, field.lines(lambda arrays: [arrays["float16_stds"][1, 0]])),
        }
    return Figure(
        "mean_reward_std",
        "Std of mean reward",
        "The spread across episodes, where it is above zero. "
        f"For independent steps it would fall tenfold for every hundredfold in steps.{field.which_agents}",
        [Panel(name, "step", "std of mean reward", lines, title, True, True) for name, (title, lines) in stds.items()],
        share_y=True,
    )


def line(field: Field) -> Figure | None:
    by_initial: dict[float, list[tuple[Agent, Json]]] = {}
    for run, agent in zip(field.study.runs, field.reduced, strict=True):
        if "theory" in agent.summary:
            by_initial.setdefault(run.agent.params["initial"], []).append((run.agent, agent.summary["final"]))
    if not by_initial:
        return None
    theory = field.comparison["theory"]["line"]
    series = [Series("theory", [0.0, 1.0], [theory["intercept"], theory["mean"]], INK, "dashed")]
    for (initial, members), colour in zip(by_initial.items(), AGENT_COLOURS, strict=False):
        name = f", initial = {exact(initial)}" if len(by_initial) > 1 else ""
        epsilons = [agent.params["epsilon"] for agent, _ in members]
        whole, late = ([final[key] for _, final in members] for key in ("mean_reward", "second_half_reward"))
        low, high = np.array([estimate["ci"] for estimate in whole], float).T
        series.append(Series(f"whole run{name}", epsilons, [e["mean"] for e in whole], colour, "dots", low, high))
        series.append(Series(f"second half{name}", epsilons, [e["mean"] for e in late], colour, "rings"))
    return Figure(
        "line",
        "Final mean reward against ε",
        "The dashed line is the long-run theory. Dots are the whole run, with any 95% interval that is wider than "
        "the dot, and rings the second half. A mark well below the line is an agent still pulling a worse arm.",
        [Panel("all", "ε", "mean reward", series)],
    )


def regret(field: Field) -> Figure:
    steps, lines, note = field.study.experiment.grid, field.curves("regret"), ""
    logarithmic = field.curves("regret", band=False)
    if constant := field.comparison["theory"]["lai_robbins"]:
        bound = Series(f"Lai–Robbins: {significant(constant, 4)} ln t", steps, constant * np.log(steps), INK, "dashed")
        lines, logarithmic = [*lines, replace(bound, sets_range=False)], [*logarithmic, bound]
        note = " The Lai–Robbins curve binds only as t grows without end, so an agent can lie below it."
    return Figure(
        "regret",
        "Regret",
        "The sum over steps of the best arm's mean less the chosen arm's, on linear and on log axes. "
        f"Lower is better.{_bands(field)}{note}{field.which_agents}",
        [Panel("linear", "step", "regret", lines), Panel("log", "step", "regret", logarithmic, "", True, True)],
    )


def best_share(field: Field) -> Figure:
    return Figure(
        "best_share",
        "Share of pulls on the best arm",
        f"Of all pulls so far, the share that went to an arm with the highest mean.{_bands(field)}{field.which_agents}",
        [Panel("all", "step", "share of pulls", field.curves("best_share"), log_x=True, y_range=(-0.02, 1.02))],
    )


def per_step(field: Field) -> Figure:
    reward, best = (
        [replace(line, style="fine") if line.style == "line" else line for line in field.curves(name, band=False)]
        for name in ("step_reward", "step_best")
    )
    return Figure(
        "per_step",
        "Each step by itself",
        "The reward of that step alone, and the share of episodes that pull a best arm at it. "
        f"Nothing is averaged over steps, so brief events show, and so does sampling noise.{field.which_agents}",
        [
            Panel("reward", "step", "reward at this step", reward, log_x=True),
            Panel("best_arm", "step", "share on the best arm", best, log_x=True, y_range=(-0.02, 1.02)),
        ],
    )


@np.errstate(all="ignore")
def running_sum(field: Field) -> Figure | None:
    if not field.study.experiment.float16_demo:
        return None
    drift = field.lines(
        lambda arrays: [np.subtract(*arrays["float16_sums"])],
        lambda arrays: np.arange(1, arrays["float16_sums"].shape[1] + 1),
    )
    growth = field.lines(
        lambda arrays: [arrays["float16_growth"][1] / arrays["float16_growth"][3]],
        lambda arrays: arrays["float16_growth"][0].astype(int),
    )
    return Figure(
        "running_sum",
        "The float16 running sum, and what it does to the std",
        "First, the float16 sum of the final mean rewards less their true sum, as episodes are added. Second, the "
        f"naive std of that many episodes over their true std: 1 is right.{field.which_agents}",
        [
            Panel("drift", "episodes added", "float16 sum − true sum", drift),
            Panel("growth", "episodes", "naive std / true std", growth, log_x=True),
        ],
    )


def overview_figures(field: Field) -> Iterator[Figure]:
    figures = (mean_reward, mean_reward_std, line, regret, best_share, per_step, running_sum)
    yield from filter(None, (figure(field) for figure in figures))
    yield from sweep_figures(field)

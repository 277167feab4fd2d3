"""A parameter study for each sweep."""

from collections.abc import Iterator

import numpy as np

from mabreport.core.notation import exact
from mabreport.exhibits.figure import AGENT_COLOURS, INK, Figure, Panel, Series
from mabreport.sections.field import Field
from mabreport.study import naming

PANELS = 4


def sweep_figures(field: Field) -> Iterator[Figure]:
    for number, members in enumerate(field.study.sweeps):
        yield _parameter_study(field, members, naming.sweep_name(number))


def _parameter_study(field: Field, members: list[int], name: str) -> Figure:
    """The parameter with the most values runs along x, and each combination of the others is a line."""
    agents, horizons = {i: field.study.runs[i].agent for i in members}, field.study.experiment.horizons
    first = agents[members[0]]
    values = {key: list(dict.fromkeys(agent.params[key] for agent in agents.values())) for key in first.params}
    along, *others = sorted((key for key in values if len(values[key]) > 1), key=lambda key: -len(values[key]))
    named = any(value is None or isinstance(value, bool) for value in values[along])
    log = not named and min(values[along]) > 0 and max(values[along]) >= 30 * min(values[along])

    lines: dict[str, dict[float, int]] = {}
    for index, agent in agents.items():
        x = values[along].index(agent.params[along]) if named else agent.params[along]
        lines.setdefault(naming.settings_text(agent, others), {})[x] = index
    colours = AGENT_COLOURS if others else (INK,)

    def series(label: str, colour: str, horizon: int) -> Series:
        xs = sorted(lines[label])
        rewards = [field.reduced[lines[label][x]].summary["horizons"][horizon]["mean_reward"] for x in xs]
        low, high = np.array([reward["ci"] for reward in rewards], float).T
        means = [reward["mean"] for reward in rewards]
        return Series(label or "mean reward", xs, means, colour, "joined", low, high, legend=bool(label))

    x_label, x_names = naming.parameter_title(first, along), list(map(exact, values[along])) if named else None
    shown = [h for h, step in enumerate(horizons) if step != field.study.experiment.half or str(step).strip("0") == "1"]
    panels = [
        Panel(
            str(horizons[horizon]),
            x_label,
            "mean reward",
            [series(label, colour, horizon) for label, colour in zip(lines, colours, strict=False)],
            f"Up to step {horizons[horizon]:,}",
            log_x=log,
            x_names=x_names,
        )
        for horizon in (shown[1:] or shown)[-PANELS:]
    ]
    cut = f" Of {len(lines)} lines, the first {len(colours)} are drawn." if len(lines) > len(colours) else ""
    reading = f"Mean reward at each value, with any 95% interval that is wider than its dot. Higher is better.{cut}"
    return Figure(name, f"{naming.policy_title(first)} by {x_label}", reading, panels, share_y=True)

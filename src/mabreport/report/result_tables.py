"""The tables of results. Each function returns None where the study has no such table."""

from collections.abc import Iterator

from mabreport.core.experiment import Json
from mabreport.core.notation import exact, fixed, percent
from mabreport.exhibits.table import (
    Column,
    Table,
    common_decimals,
    estimates,
    interval_note,
    labels,
    numbers,
    verdicts,
    words,
)
from mabreport.report.findings import Findings, finals, names
from mabreport.study.naming import sweep_name

ARMS_AS_COLUMNS = 5


def _arms_as_columns(found: Findings) -> range:
    arms = found.summary["study"]["environment"]["arms"]
    return range(arms if arms <= ARMS_AS_COLUMNS else 0)


def summary(found: Findings) -> Table:
    def overall(agent: Json) -> str:
        given = {check["verdict"] for check in agent["checks"]}
        return next((verdict for verdict in ("fail", "pass") if verdict in given), "not_applicable")

    agents = found.agents
    return Table(
        "summary",
        f"Each agent at step {found.summary['study']['steps']:,}",
        f"Means across episodes.{interval_note(found.summary)}",
        [
            labels(agents),
            estimates("Mean reward", finals(agents, "mean_reward")),
            estimates("Regret", finals(agents, "regret")),
            numbers("Pulls on a best arm", (share["mean"] for share in finals(agents, "best_share")), percent),
            verdicts("Checks", map(overall, agents)),
        ],
    )


def settings(found: Findings) -> Table:
    def parameters(agent: Json) -> str:
        return ", ".join(f"{key} = {exact(value)}" for key, value in agent["params"].items() if value is not None)

    policies = words("Policy", (agent["policy"] for agent in found.agents))
    columns = [labels(found.agents), policies, words("Parameters", map(parameters, found.agents))]
    return Table("agents", "The agents", "In the words of the study file.", columns)


def ranking(found: Findings) -> Table | None:
    def reading(place: Json) -> str:
        gap = place["behind_leader"]
        if place["rank"] == 1:
            return "lowest regret"
        if gap["separated"]:
            return "behind"
        needed = gap["episodes_needed"]
        if gap["ci"][0] is None:
            return f"not separated; that takes at least {needed} episodes"
        return "not separated" + (f"; about {needed:,} episodes would tell" if needed else "")

    places = found.summary["ranking"]
    agents = [found.agents[place["agent"]] for place in places]
    if len(agents) == 1:
        return None
    return Table(
        "ranking",
        "Agents ranked by regret",
        "Lower is better. The gap to the leader is taken episode by episode, and its intervals hold together at 95% "
        f"over all pairs of agents.{interval_note(found.summary)}",
        [
            numbers("Rank", (place["rank"] for place in places), 0),
            labels(agents),
            estimates("Regret", finals(agents, "regret")),
            estimates("Gap to the leader", [None, *(place["behind_leader"] for place in places[1:])]),
            words("Reading", map(reading, places)),
        ],
    )


def one_episode(found: Findings) -> Table:
    firsts = [agent["first_episode"] for agent in found.agents]
    whole = found.summary["study"]["environment"]["kind"] == "bernoulli"
    columns = [
        labels(found.agents),
        numbers("Total reward", (first["total_reward"] for first in firsts), 0 if whole else 2),
        numbers("Mean reward", (first["mean_reward"] for first in firsts), 4),
    ]
    for heading, key, places in (("Pulls", "pulls", 0), ("Estimate", "estimates", 3)):
        columns += [
            numbers(f"{heading}, arm {k}", [f[key][k] for f in firsts], places) for k in _arms_as_columns(found)
        ]
    return Table("one_episode", "One episode", "Episode 1 of each agent, at the last step. Luck plays a part.", columns)


def _mean_and_std(heading: str, values: list[Json], places: int) -> Column:
    means, stds = ([value[key] for value in values] for key in ("mean", "std"))
    cells = [f"{fixed(mean, places)} ({fixed(std, places)})" for mean, std in zip(means, stds, strict=True)]
    return Column(heading, cells, {heading: means, f"{heading} (std)": stds})


def all_episodes(found: Findings) -> Table:
    def column(heading: str, values: list[Json]) -> Column:
        return _mean_and_std(heading, values, common_decimals(value["std"] for value in values))

    agents, by_arm = found.agents, [agent["final"]["estimates"] for agent in found.agents]
    columns = [column("Mean reward", finals(agents, "mean_reward")), column("Regret", finals(agents, "regret"))]
    columns += [column(f"Estimate, arm {k}", [arms[k] for arms in by_arm]) for k in _arms_as_columns(found)]
    note = "The mean across episodes at the last step, and in brackets their std."
    return Table("all_episodes", "All episodes", note, [labels(agents), *columns])


def sweeps(found: Findings) -> Iterator[Table]:
    """After a single step every value is as good as another, so that horizon is left out."""
    for number, sweep in enumerate(found.summary["sweeps"]):
        rows = list(enumerate(sweep["best"]))[1:] or [(0, sweep["best"][0])]
        at = [found.agents[best["agent"]]["horizons"][horizon] for horizon, best in rows]
        close = ([found.agents[agent] for agent in best["not_separated"]] for _, best in rows)
        yield Table(
            sweep_name(number),
            "The sweep's best value at each horizon",
            f"Best means lowest regret up to that step, in this sample.{interval_note(found.summary)}",
            [
                numbers("Steps", (best["step"] for _, best in rows), 0),
                words("Best", (found.agents[best["agent"]]["label"] for _, best in rows)),
                estimates("Mean reward", (horizon["mean_reward"] for horizon in at)),
                estimates("Regret", (horizon["regret"] for horizon in at)),
                words("Not separated from it", (names(agents) if agents else "none" for agents in close)),
            ],
        )


def arms(found: Findings, agent: Json) -> Table:
    """One agent's table."""
    environment, first, final = found.summary["study"]["environment"], agent["first_episode"], agent["final"]
    known = environment["means"] and not environment.get("drift")
    places = common_decimals(arm["std"] for arm in final["estimates"])
    return Table(
        "arms",
        "Each arm at the last step",
        "For all episodes, the mean, and in brackets the std.",
        [
            numbers("Arm", range(environment["arms"]), 0),
            *([numbers("True mean", environment["means"], exact)] if known else []),
            numbers("Pulls, episode 1", first["pulls"], 0),
            numbers("Estimate, episode 1", first["estimates"], places),
            _mean_and_std("Pulls, all episodes", final["pulls"], 1),
            _mean_and_std("Estimate, all episodes", final["estimates"], places),
        ],
    )


def result_tables(found: Findings) -> Iterator[Table]:
    tables = (summary, settings, ranking, one_episode, all_episodes)
    yield from filter(None, (table(found) for table in tables))
    yield from sweeps(found)

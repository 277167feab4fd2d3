"""The tables of results and checks. Each function returns None where the study has no such table."""

from collections.abc import Iterator

from mabreport.experiment import Json
from mabreport.notation import decimals, exact, fixed, percent, significant
from mabreport.report.findings import Findings, check_of, names
from mabreport.report.table import (
    Column,
    Table,
    common_decimals,
    estimate_decimals,
    estimates,
    interval_note,
    labels,
    numbers,
    verdicts,
    words,
)
from mabreport.study.naming import sweep_name

ARMS_AS_COLUMNS = 5


def _finals(agents: list[Json], quantity: str) -> list[Json]:
    return [agent["final"][quantity] for agent in agents]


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
            estimates("Mean reward", _finals(agents, "mean_reward")),
            estimates("Regret", _finals(agents, "regret")),
            numbers("Pulls on a best arm", (share["mean"] for share in _finals(agents, "best_share")), percent),
            verdicts("Checks", map(overall, agents)),
        ],
    )


def ranking(found: Findings) -> Table | None:
    def reading(place: Json) -> str:
        gap = place["behind_leader"]
        if place["rank"] == 1:
            return "lowest regret"
        if gap["separated"]:
            return "behind"
        needed = gap["episodes_needed"]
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
            estimates("Regret", _finals(agents, "regret")),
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

    agents, by_arm = found.agents, _finals(found.agents, "estimates")
    columns = [column("Mean reward", _finals(agents, "mean_reward")), column("Regret", _finals(agents, "regret"))]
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


def verdict_matrix(found: Findings) -> Table | None:
    columns = [
        verdicts(about["title"], ((check_of(agent, name) or {}).get("verdict") for agent in found.agents))
        for name, about in found.applied_checks.items()
    ]
    note = (
        "A cell is empty where the check is about other agents."
        if any("" in column.cells for column in columns)
        else ""
    )
    return Table("verdicts", "Verdicts", note, [labels(found.agents), *columns]) if columns else None


def checks(found: Findings) -> Table:
    rows = [(agent, check) for agent in found.agents for check in agent["checks"]]
    titles = found.summary["method"]["checks"]

    def column(key: str) -> Column:
        cells = ["" if c[key] is None else fixed(c[key], decimals(c["tolerance"], c["expected"])) for _, c in rows]
        return Column(key.title(), cells, {key.title(): [check[key] for _, check in rows]})

    return Table(
        "checks",
        "Every check",
        "A check of several arms or steps shows the one that uses most of its tolerance.",
        [
            labels(agent for agent, _ in rows),
            words("Check", (titles[check["name"]]["title"] for _, check in rows)),
            *map(column, ("expected", "observed", "tolerance")),
            verdicts("Verdict", (check["verdict"] for _, check in rows)),
            words("Reason", (check["reason"] for _, check in rows)),
        ],
    )


def probabilities(found: Findings) -> Table | None:
    theories = [agent["theory"] for agent in found.with_theory]

    def column(heading: str, key: str) -> Column:
        return numbers(heading, (theory[key] for theory in theories), lambda value: significant(value, 4))

    if not theories or not found.summary["theory"]["line"]["slope"]:
        return None
    return Table(
        "probabilities",
        "What ε-greedy pulls",
        "Tε/K is what exploration alone gives each arm. Pulls observed are per episode, averaged over the losing "
        "arms. They include the steps at which a losing arm looked best.",
        [
            labels(found.with_theory),
            column("P(greedy arm)", "greedy_arm_chance"),
            column("P(each other arm)", "other_arm_chance"),
            numbers("Tε/K", (theory["exploring_pulls"] for theory in theories), 1),
            numbers("Pulls of a losing arm, observed", (theory["losing_arm_pulls"] for theory in theories), 1),
        ],
    )


def line(found: Findings) -> Table | None:
    agents = found.with_theory
    if not agents:
        return None
    places = estimate_decimals(_finals(agents, "mean_reward"))
    tests = [check_of(agent, "line") or {} for agent in agents]
    return Table(
        "line",
        f"Mean reward against the line {found.line['formula']}",
        "The cost of learning is the line less the whole run's mean. The verdict is on the second half, which must "
        f"lie within the tolerance of the line.{interval_note(found.summary)}",
        [
            labels(agents),
            numbers("Theory", (agent["theory"]["line"] for agent in agents), places),
            estimates("Whole run", _finals(agents, "mean_reward"), places),
            numbers("Cost of learning", (agent["theory"]["cost_of_learning"] for agent in agents), places),
            estimates("Second half", _finals(agents, "second_half_reward"), places),
            numbers("Tolerance", (test["tolerance"] for test in tests), places),
            verdicts("Verdict", (test["verdict"] for test in tests)),
        ],
    )


def lock_in(found: Findings) -> Table | None:
    if not (agent := found.locked_in):
        return None
    theory, means = agent["theory"]["lock_in"], found.summary["study"]["environment"]["means"]
    return Table(
        "lock_in",
        f"The arm that is kept: {agent['label']}",
        "Theory is for a long episode, and the observed values are means across episodes.",
        [
            numbers("Arm", range(len(means)), 0),
            numbers("True mean", means, exact),
            numbers("Chance to be kept, pᵢ/Σp", theory["kept"], 3),
            numbers("Share of pulls, observed", theory["share_of_pulls"], 3),
            numbers("Mean estimate, pᵢ²/Σp", theory["estimates"], 3),
            numbers("Mean estimate, observed", (arm["mean"] for arm in agent["final"]["estimates"]), 3),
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
    tables = (summary, ranking, one_episode, all_episodes, verdict_matrix, checks, probabilities, line, lock_in)
    yield from filter(None, (table(found) for table in tables))
    yield from sweeps(found)

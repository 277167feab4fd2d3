"""The tables that set results beside theory. Each function returns None where the study has no such table."""

from collections.abc import Iterator

from mabreport.core.notation import decimals, exact, fixed, significant
from mabreport.exhibits.table import (
    Column,
    Table,
    estimate_decimals,
    estimates,
    interval_note,
    labels,
    numbers,
    verdicts,
    words,
)
from mabreport.report.findings import Findings, check_of, finals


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
    places = estimate_decimals(finals(agents, "mean_reward"))
    tests = [check_of(agent, "line") or {} for agent in agents]
    return Table(
        "line",
        f"Mean reward against the line {found.line['formula']}",
        "The cost of learning is the line less the whole run's mean. The verdict is on the second half, which must "
        f"lie within the tolerance of the line.{interval_note(found.summary)}",
        [
            labels(agents),
            numbers("Theory", (agent["theory"]["line"] for agent in agents), places),
            estimates("Whole run", finals(agents, "mean_reward"), places),
            numbers("Cost of learning", (agent["theory"]["cost_of_learning"] for agent in agents), places),
            estimates("Second half", finals(agents, "second_half_reward"), places),
            numbers("Tolerance", (test["tolerance"] for test in tests), places),
            verdicts("Verdict", (test["verdict"] for test in tests)),
        ],
    )


def lock_in(found: Findings) -> Table | None:
    if not (agent := found.locked_in):
        return None
    theory, means = agent["theory"]["lock_in"], found.summary["study"]["environment"]["means"]
    places = decimals(max(theory["estimates"])) + 1
    return Table(
        "lock_in",
        f"The arm that is kept: {agent['label']}",
        "Theory is for a long episode, and the observed values are means across episodes.",
        [
            numbers("Arm", range(len(means)), 0),
            numbers("True mean", means, exact),
            numbers("Chance to be kept, pᵢ/Σp", theory["kept"], 3),
            numbers("Share of pulls, observed", theory["share_of_pulls"], 3),
            numbers("Mean estimate, pᵢ²/Σp", theory["estimates"], places),
            numbers("Mean estimate, observed", (arm["mean"] for arm in agent["final"]["estimates"]), places),
        ],
    )


def theory_tables(found: Findings) -> Iterator[Table]:
    return filter(None, (table(found) for table in (verdict_matrix, checks, probabilities, line, lock_in)))

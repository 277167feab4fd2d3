"""What changed between two runs, in lines for a terminal."""

import json
from collections.abc import Iterator
from typing import Any

from mabreport.analysis.movement import FINAL, Move, matched_agents, moves
from mabreport.core.experiment import Json
from mabreport.core.notation import decimals, fixed

MOST_LISTED = 40


def changes(before: Any, after: Any, path: str = "") -> Iterator[str]:
    """One line for each value that differs. A list of plain values counts as one."""
    lists = isinstance(before, list) and isinstance(after, list)
    if lists and any(isinstance(item, dict) for item in before + after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from changes(pair[0], pair[1], f"{path}[{index}]")
    elif lists and all(isinstance(item, dict) for item in before + after):
        yield from (f"{path}: removed {_shown(item)}" for item in before if item not in after)
        yield from (f"{path}: added {_shown(item)}" for item in after if item not in before)
    elif isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key), after.get(key), f"{path}.{key}".removeprefix("."))
    elif before != after:
        yield f"{path}: {_shown(before)} → {_shown(after)}"


def _shown(value: Any) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def describe(move: Move) -> str:
    places = decimals(min(filter(None, [move.margin, abs(move.after - move.before)]), default=0), move.before)
    verdict = "MORE than sampling error" if move.beyond_error else "within sampling error"
    verdict += f" (±{fixed(move.margin, places)})"
    if move.before == move.after or move.margin is None:
        verdict = "unchanged" if move.before == move.after else "one episode gives no sampling error to judge by"
    values = f"{fixed(move.before, places)} → {fixed(move.after, places)}"
    return f"{move.agent}: {move.quantity} {move.where}: {values}, {verdict}"


def number_changes(first: Json, second: Json, everything: bool = False) -> list[str]:
    """The final means that moved, then whichever other numbers moved by more than sampling error."""
    moved = [move for move in moves(first, second) if move.before != move.after]
    lines = [describe(move) for move in moved if everything or move.where == FINAL]
    if others := [move for move in moved if not everything and move.where != FINAL]:
        beyond = [move for move in others if move.beyond_error]
        lines.append(
            f"Of earlier steps and of arms, {len(others):,} moved, {len(beyond):,} by more than sampling error."
        )
        lines += map(describe, beyond[:MOST_LISTED])
        lines += ["`mabreport diff --all` lists the rest."] if beyond[MOST_LISTED:] else []
    return lines


def _verdicts(agent: Json) -> dict[str, str]:
    return {check["name"]: check["verdict"] for check in agent["checks"]}


def differences(first: Json, second: Json, everything: bool) -> Iterator[str]:
    pairs = matched_agents(first, second)
    kept = {id(agent) for pair in pairs for agent in pair}
    files = {name: (first["files"].get(name), second["files"].get(name)) for name in first["files"] | second["files"]}
    agents = [
        f"{verb} {agent['label']}"
        for verb, summary in (("removed", first), ("added", second))
        for agent in summary["agents"]
        if id(agent) not in kept
    ]
    verdicts = [f"{b['label']}: {line}" for a, b in pairs for line in changes(_verdicts(a), _verdicts(b))]
    both_frozen = first["packages"] and second["packages"]
    versions = [summary["versions"] | (summary["packages"] if both_frozen else {}) for summary in (first, second)]
    sections = {
        "Study": [
            *changes(first["study"], second["study"]),
            *(f"{name}: edited" for name, (a, b) in files.items() if a and b and a != b),
        ],
        "Agents": [*agents, *(f"{a['label']} → {b['label']}" for a, b in pairs if a["label"] != b["label"])],
        "Versions": list(changes(*versions)),
        "Verdicts": [*verdicts, *changes(first["claims"], second["claims"], "claims")],
        "Numbers": number_changes(first, second, everything),
    }
    if agents:
        sections["Numbers"] = [
            *(sections["Numbers"] or ["no change"] * bool(pairs)),
            "Removed and added agents are not compared.",
        ]
    for title, lines in sections.items():
        yield from (f"{title}:", *(f"  {line}" for line in lines)) if lines else [f"{title}: no change"]
    same = first["digest"] == second["digest"]
    yield "Digest: the same" if same else f"Digest: {first['digest'][:12]} → {second['digest'][:12]}"

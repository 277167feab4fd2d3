"""What changed between two builds, in lines for a terminal."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mabreport.core.notation import decimals, fixed, listed
from mabreport.core.records import as_json
from mabreport.results.model import RunResult, StudyResult
from mabreport.snapshot.movement import FINAL, Move, matched_environments, matched_runs, moves

MOST_LISTED = 40
Pairs = Sequence[tuple[RunResult, RunResult]]


@dataclass(frozen=True)
class Build:
    """One side of a comparison."""

    result: StudyResult
    packages: dict[str, str] | None = None
    """A snapshot knows the versions of more packages than results.json lists."""


def differences(first: Build, second: Build, everything: bool) -> Iterator[str]:
    """The lines of `mabreport diff`. With `everything`, they list each mean that moved."""
    old, new = first.result, second.result
    pairs = matched_runs(old, new)
    edited = [name for name in old.files if new.files.get(name, old.files[name]) != old.files[name]]
    packages = (first.packages, second.packages) if first.packages and second.packages else ({}, {})
    numbers = number_changes(moves(old, new), everything)
    if len(pairs) < max(len(old.agents), len(new.agents)):
        numbers = [*(numbers or ["no change"] * bool(pairs)), "What was removed or added is not compared."]
    sections = {
        "Study": [*changes(old.study, new.study), *(f"{name}: edited" for name in edited)],
        "Environments": list(_environment_changes(old, new)),
        "Agents": list(_agent_changes(old, new, pairs)),
        "Versions": list(changes(old.versions | packages[0], new.versions | packages[1])),
        "Verdicts": list(_verdict_changes(old, new, pairs)),
        "Numbers": numbers,
    }
    if len(old.environments) == len(new.environments) == 1:
        del sections["Environments"]
    for title, lines in sections.items():
        yield from (f"{title}:", *(f"  {line}" for line in lines)) if lines else [f"{title}: no change"]
    yield "Digest: the same" if old.digest == new.digest else f"Digest: {old.digest[:12]} → {new.digest[:12]}"


def changes(before: Any, after: Any, path: str = "") -> Iterator[str]:
    """One line for each value that differs. A list of plain values counts as one, and an empty list as none."""
    lists = isinstance(before, list) and isinstance(after, list)
    if lists and any(isinstance(item, dict) for item in before + after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from changes(pair[0], pair[1], f"{path}[{index}]")
    elif lists and all(isinstance(item, dict) for item in before + after):
        yield from (f"{path}: removed {_shown(item)}" for item in before if _filled(item) not in map(_filled, after))
        yield from (f"{path}: added {_shown(item)}" for item in after if _filled(item) not in map(_filled, before))
    elif isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key), after.get(key), f"{path}.{key}".removeprefix("."))
    elif _filled(before) != _filled(after):
        yield f"{path}: {_shown(before)} → {_shown(after)}"


def _filled(value: Any) -> Any:
    """Without the keys that are empty, as an earlier release lacks them."""
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items() if item not in (None, [])}
    return list(map(_filled, value)) or None if isinstance(value, list) else value


def _shown(value: Any) -> str:
    return "none" if _filled(value) is None else json.dumps(_filled(value), ensure_ascii=False)


def _environment_changes(old: StudyResult, new: StudyResult) -> Iterator[str]:
    pairs = matched_environments(old, new)
    for verb, result, side in (("removed", old, 0), ("added", new, 1)):
        kept = {pair[side].id for pair in pairs}
        yield from (f"{verb} {environment.label}" for environment in result.environments if environment.id not in kept)
    yield from (f"{a.label} → {b.label}" for a, b in pairs if a.label != b.label)


def _agent_changes(old: StudyResult, new: StudyResult, pairs: Pairs) -> Iterator[str]:
    """The runs of an environment that came or went are left to that environment's line."""
    for verb, result, side in (("removed", old, 0), ("added", new, 1)):
        kept, shared = {pair[side].id for pair in pairs}, {pair[side].id for pair in matched_environments(old, new)}
        runs = (run for run in result.agents if result.environments[run.environment].id in shared)
        yield from (f"{verb} {result.name(run)}" for run in runs if run.id not in kept)
    yield from dict.fromkeys(f"{a.label} → {b.label}" for a, b in pairs if a.label != b.label)


def _verdict_changes(old: StudyResult, new: StudyResult, pairs: Pairs) -> Iterator[str]:
    """Checks that only one side has are summed up in a line, unless they fail."""
    added, removed = dict[str, None](), dict[str, None]()
    for a, b in pairs:
        before, after = ({check.name: check.verdict for check in run.checks} for run in (a, b))
        added |= dict.fromkeys(name for name in after if name not in before)
        removed |= dict.fromkeys(name for name in before if name not in after)
        for name in before | after:
            verdicts = before.get(name, "none"), after.get(name, "none")
            if verdicts[0] != verdicts[1] and ("none" not in verdicts or "fail" in verdicts):
                yield f"{new.name(b)}: {name}: {' → '.join(verdicts)}"
    yield from (
        f"checks {verb}: {listed(list(names), 20)}"
        for verb, names in {"removed": removed, "added": added}.items()
        if names
    )
    yield from changes(as_json(old.claims), as_json(new.claims), "claims")
    agreements = [[value.verdict for value in side.published] for side in (old, new)]
    yield from changes(agreements[0], agreements[1], "published")


def number_changes(found: Sequence[Move], everything: bool = False) -> list[str]:
    """The final means that moved, then whichever others moved by more than sampling error."""
    moved = [move for move in found if move.moved]
    lines = [_described(move) for move in moved if everything or move.where == FINAL]
    if others := [move for move in moved if not everything and move.where != FINAL]:
        beyond, unjudged = [move for move in others if move.beyond_error], sum(move.margin is None for move in others)
        counts = [f"{len(others):,} moved"]
        counts += [f"{len(beyond):,} of them beyond sampling error"] if unjudged < len(others) else []
        counts += [f"{unjudged:,} of them on too few episodes to tell"] if unjudged else []
        lines.append(f"Of the means at earlier steps, of arms and of the decision, {', '.join(counts)}.")
        lines += map(_described, beyond[:MOST_LISTED])
        lines += ["`mabreport diff --all` lists the rest."] if beyond[MOST_LISTED:] else []
    return lines


def _described(move: Move) -> str:
    places = decimals(min(filter(None, [move.margin, abs(move.after - move.before)])), move.before)
    verdict = f"{'MORE than' if move.beyond_error else 'within'} sampling error (±{fixed(move.margin, places)})"
    if move.margin is None:
        verdict = "can't tell if that is chance: too few episodes"
    values = f"{fixed(move.before, places)} → {fixed(move.after, places)}"
    return f"{move.run}: {move.quantity} {move.where}: {values}, {verdict}"

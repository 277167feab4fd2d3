"""Simulates a snapshot's study again, and says how its numbers compare."""

import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from mabreport.core.errors import MabreportError, ResultsError
from mabreport.core.notation import counted, listed
from mabreport.evaluation import Evaluation, evaluate_study
from mabreport.results.model import StudyResult
from mabreport.results.summary import failures
from mabreport.simulation.shards import SHARD_EFFORT, effort
from mabreport.snapshot import bag
from mabreport.snapshot.archive import Archive
from mabreport.snapshot.audit import Audit
from mabreport.snapshot.audit.outcomes import THE_REPORT, Differs, Outcome, Uncompared
from mabreport.snapshot.audit.summary import PRESENTATION
from mabreport.snapshot.differences import MOST_LISTED, number_changes
from mabreport.snapshot.movement import episodes_of, moves
from mabreport.snapshot.opening import results_in
from mabreport.study.inspection import inspect_policies, notices
from mabreport.study.load import load_study
from mabreport.study.model import Study


def reproduce(snapshot: Archive, trust_policies: bool) -> tuple[bool, list[str]]:
    """Whether a verified snapshot's numbers came out again, and the lines that say how. The last is the verdict."""
    frozen, fresh = results_in(snapshot).result, simulated_again(snapshot, trust_policies)
    if _outline(frozen) != _outline(fresh.result):
        return False, ["DIFFERENT: the snapshot's results are of other agents, arms or sizes than its study has."]
    outcomes = Audit(snapshot, fresh).outcomes()
    lines = _listing([f"{outcome.file}: {outcome.how}" for outcome in outcomes if isinstance(outcome, Differs)])
    if frozen.digest != fresh.result.digest:
        return _with_another_digest(frozen, fresh.result, lines, _not_compared(outcomes))
    if lines:
        return False, [*lines, "DIFFERENT: the snapshot's files do not hold the numbers of its own digest."]
    lines = _listing([f"By today's checks, {failure}" for failure in failures(fresh.result)])
    return True, [
        *lines,
        f"IDENTICAL: the same digest, {frozen.digest}, and the same numbers. {_not_compared(outcomes)}",
    ]


def simulated_again(snapshot: Archive, trust_policies: bool) -> Evaluation:
    """The snapshot's study without its text and templates. Each policy runs compiled if it did when it was frozen."""
    decisions = [run.compiled for run in results_in(snapshot).result.agents]
    with tempfile.TemporaryDirectory() as folder:
        study = _unpacked(snapshot, Path(folder))
        policies = sorted({bag.STUDY + run.agent.code.file for run in study.runs if run.agent.code})
        if policies and not trust_policies:
            raise MabreportError(
                f"This snapshot has Python code of its author's: {', '.join(policies)}.\n"
                "  Read it and what it imports. If you trust them, run this again with --trust-policies."
            )
        study = inspect_policies(study, compiled=decisions if len(decisions) == len(study.runs) else None)
        steps = sum(run.experiment.episodes * run.experiment.steps for run in study.runs)
        print(f"Simulating {steps:,} agent-steps.", *notices(study), sep="\n", file=sys.stderr)
        if sum(effort(run.experiment, run.agent) for run in study.runs) < SHARD_EFFORT:
            return evaluate_study(study)
        with ProcessPoolExecutor() as pool:
            return evaluate_study(study, pool.map)


def _unpacked(snapshot: Archive, folder: Path) -> Study:
    for name, member in snapshot.within(bag.STUDY).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(snapshot.read(member))
    study = load_study(folder / "study.yaml", PRESENTATION)
    foreign = [name for name in study.files if not snapshot.has(bag.STUDY + name)]
    for code in filter(None, (run.agent.code for run in study.runs)):
        if code.file not in foreign and code.source != (folder / code.file).read_text("utf-8-sig", "replace"):
            foreign.append(code.file)
    if foreign:
        raise ResultsError(f"{snapshot.path}: its study names {foreign[0]}, which the snapshot does not hold.")
    return study


def _outline(result: StudyResult) -> object:
    """What two results must share, for their numbers to be of the same things."""
    return [
        (run.policy, run.environment, episodes_of(result, run), run.horizons[-1].step, len(run.final.pulls))
        for run in result.agents
    ]


def _with_another_digest(
    frozen: StudyResult, fresh: StudyResult, faults: list[str], rest: str
) -> tuple[bool, list[str]]:
    """The stored data cannot be made again, so their means are judged as a sample. `faults` are among the files."""
    found = moves(frozen, fresh)
    lines = [*number_changes(found), *faults, f"Likely cause of the other digest: {_cause(frozen, fresh)}."]
    if any(move.beyond_error for move in found):
        return False, [*lines, "DIFFERENT: some means moved by more than sampling error."]
    if faults:
        return False, [*lines, "DIFFERENT: the snapshot's files do not agree with its own results.json."]
    if any(move.moved and move.margin is None for move in found):
        return False, [*lines, "CAN'T TELL: another digest, and too few episodes to know whether that is chance."]
    agreement = "the means in results.json agree with today's, and the files that repeat them agree with it"
    return True, [*lines, f"WITHIN SAMPLING ERROR: another digest, but {agreement}. {rest}"]


def _listing(lines: list[str]) -> list[str]:
    rest = lines[MOST_LISTED:]
    return lines[:MOST_LISTED] + ([f"And {counted(len(rest), 'more line')}."] if rest else [])


def _not_compared(outcomes: Sequence[Outcome]) -> str:
    """What the verdict does not vouch for. The report has a sentence of its own."""
    left_out = {each.what: each.why for each in outcomes if isinstance(each, Uncompared)}
    why = left_out.pop(THE_REPORT, None)
    things = [what if reason in ("", why) else f"{what} ({reason})" for what, reason in left_out.items()]
    if why is None:
        return "The report was compared too." + (f" Not compared: {listed(things)}." if things else "")
    return f"The report was not compared, since {why}." + (f" Nor were {listed(things, last='or')}." if things else "")


def _cause(frozen: StudyResult, fresh: StudyResult) -> str:
    before, after = frozen.versions, fresh.versions
    moved = [name for name in ("engine", "numba", "numpy") if before.get(name) != after[name]]
    if moved:
        return "another " + ", ".join(f"{name} version ({before.get(name)} → {after[name]})" for name in moved)
    return "a policy or package that computes otherwise on this machine, or results that this study did not make"

"""results.json: writing it, reading it in any released format, and saying what it found in a few lines."""

from collections import Counter
from dataclasses import fields

from mabreport.core.experiment import Json
from mabreport.core.notation import counted, significant
from mabreport.core.records import as_json, from_json
from mabreport.results.model import RunResult, StudyResult

SUMMARY = "results.json"
_BOOKKEEPING_IN_FORMAT_1 = ("estimates", "reward")


def write_summary(result: StudyResult) -> Json:
    """The content of results.json. The first environment's ranking and theory also stand at its top level."""
    summary: Json = as_json(result)
    for run in summary["agents"]:
        run |= run.pop("measured")
    return summary | {key: summary["environments"][0][key] for key in ("ranking", "theory")}


def read_summary(summary: Json) -> StudyResult:
    """The results that a `migrated` summary holds. A damaged one raises ValueError, KeyError or TypeError."""
    known = {field.name for field in fields(RunResult)}
    runs = [run | {"measured": {key: run[key] for key in run.keys() - known}} for run in summary["agents"]]
    return from_json(StudyResult, summary | {"agents": runs})


def migrated(summary: Json) -> Json:
    """A summary of any released format, with the keys that later formats added. Its own keys stay as they are."""
    if summary["format"] > 1:
        return summary
    study = summary["study"]
    settings = study["environment"] | {key: study[key] for key in ("steps", "episodes")}
    environment = {"id": settings["kind"], "label": settings["kind"].title(), "settings": settings}
    environment |= {key: summary[key] for key in ("ranking", "theory")}

    def check(old: Json) -> Json:
        return {"subject": "bookkeeping" if old["name"] in _BOOKKEEPING_IN_FORMAT_1 else "policy"} | old

    added = {"environment": 0, "compiled": True, "decision": None}
    runs = [run | added | {"checks": list(map(check, run["checks"]))} for run in summary["agents"]]
    return summary | {"environments": [environment], "agents": runs, "published": []}


def failures(result: StudyResult) -> list[str]:
    """One line for each failed check and each claim that does not hold."""
    checks = [
        f"{result.name(run)}: check {check.name} is {check.reason}: observed {significant(check.observed, 6)}, "
        f"expected {significant(check.expected, 6)} ± {significant(check.tolerance, 2)}"
        for run in result.agents
        for check in run.checks
        if check.verdict == "fail"
    ]
    return checks + [f"claim not supported: {claim.sentence}" for claim in result.claims if not claim.holds]


def verdicts(result: StudyResult) -> str:
    """The counts of checks and claims, in a line."""
    checks = Counter(check.verdict for run in result.agents for check in run.checks)
    line = f"Checks: {checks['pass']} pass, {checks['fail']} fail, {checks['not_applicable']} do not apply."
    claims = [claim.holds for claim in result.claims]
    return line + (f" Claims: {sum(claims)} of {len(claims)} supported." if claims else "")


def notes(result: StudyResult) -> list[str]:
    """What the user should know, though it does not fail the build."""
    differing = sum(value.verdict == "differs" for value in result.published)
    total = counted(len(result.published), "published value")
    return [f"Of {total}, {differing} {'differs' if differing == 1 else 'differ'} from ours."] if differing else []

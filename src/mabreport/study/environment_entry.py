"""Validates the entries of `environment:` or `environments:`, before their sweeps are expanded."""

from collections import Counter
from dataclasses import asdict, dataclass

from mabreport.core.experiment import Json
from mabreport.rewards import KINDS
from mabreport.study.environment_schema import SWEEPABLE, environment_section
from mabreport.study.logs import Logs
from mabreport.study.logs.model import Log, mean_of
from mabreport.study.means import read_means
from mabreport.study.reader import Document, Location
from mabreport.study.schema import in_any_case, shown, suggest, validated
from mabreport.study.sweeps import Sweep, read_sweep

_SHOWN_AT_THEIR_DEFAULT = ("kind", "means", "arms", "noise", "drift", "pooled")


@dataclass(frozen=True)
class Entry:
    location: Location
    keys: Json
    """Every key of its kind, with the defaults filled in. Those that can sweep hold a list."""
    sweep: Sweep
    unusual: list[str]
    """The keys that are not at their default."""
    log: Log | None = None
    tally_file: str | None = None

    def trimmed(self, settings: Json, *more: str) -> Json:
        """Settings without the optional keys that this entry leaves at their default, apart from `more`."""
        # Wherever means can drift, results.json has always had `prior`, if only as null.
        kept = {*self.unusual, *_SHOWN_AT_THEIR_DEFAULT, *more, *(["prior"] if "drift" in settings else [])}
        return {key: value for key, value in settings.items() if key in kept and value != []}


def read_entries(settings: Json, logs: Logs, document: Document) -> list[Entry]:
    """The study's one entry under `environment:`, or all of those under `environments:`."""
    one, several = settings["environment"], settings["environments"]
    if several and one is not None:
        raise document.error(("environments",), "is given beside environment", "List them all under `environments:`.")
    if several:
        return [_read_entry(given, logs, document, ("environments", index)) for index, given in enumerate(several)]
    if one is None:
        raise document.error(("environment",), "is missing", "Add it, or `environments:` for several.")
    return [_read_entry(one, logs, document, ("environment",))]


def _read_entry(given: Json, logs: Logs, document: Document, location: Location) -> Entry:
    if given and all(isinstance(value, dict) and "kind" in value for value in given.values()):
        remedy = f"List them under `environments:`, each starting like `- label: {next(iter(given))}`."
        raise document.error(location[:1], "has environments under their names", remedy)
    kind = in_any_case(given.get("kind"), KINDS)
    if not isinstance(kind, str) or kind not in KINDS:
        raise document.error((*location, "kind"), f"is {shown(kind)}", suggest(kind, KINDS))
    keys = validated(environment_section(kind), given | {"kind": kind}, document, location)
    if keys.get("stds") and "noise" in given:
        raise document.error((*location, "stds"), "is given beside noise", "Keep one of the two.")
    if repeated := [name for name, uses in Counter(keys["names"] or ()).items() if uses > 1]:
        raise document.error((*location, "names"), f"has {shown(repeated[0])} twice", "Give each arm its own name.")

    log, tally_file = logs.read(keys, location) if KINDS[kind].from_log else (None, None)
    keys |= _found_in(log) if log else read_means(keys, document, location)
    unusual = _unusual(keys)
    if keys.get("stds"):
        keys["noise"] = None
    sweep = read_sweep({key: keys[key] for key in SWEEPABLE if keys.get(key)}, document, location)
    return Entry(location, keys, sweep, unusual, log, tally_file)


def _found_in(log: Log) -> Json:
    """The same whether the entry names the log or its tally file."""
    layout = asdict(log.layout) | {"columns": list(log.layout.columns) or None}
    arms = {"names": [arm.name for arm in log.arms], "means": [[mean_of(arm.tally) for arm in log.arms]]}
    return {"file": log.file} | layout | arms | {"arms": None}


def _unusual(keys: Json) -> list[str]:
    """The number of arms says nothing beside their means, and nor do means that come from a log."""
    kind = keys["kind"]
    defaults = {key: field.default for key, field in environment_section(kind).model_fields.items()}
    if (prior := KINDS[kind].default_prior) and keys["prior"]:
        defaults["prior"] = asdict(prior)
    implied = ["arms"] if keys["means"] else []
    return [key for key, default in defaults.items() if keys[key] != default and key not in implied]

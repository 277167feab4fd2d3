"""How an entry's means arise and move: given, from `best` and `gap`, or drawn from a prior, and then changed."""

from dataclasses import asdict
from decimal import Decimal
from itertools import pairwise

from mabreport.core.experiment import Json, Prior
from mabreport.core.notation import counted, exact, listed
from mabreport.rewards import KINDS
from mabreport.study.environment_schema import change_section, prior_sections
from mabreport.study.reader import Document, Location
from mabreport.study.schema import shown, validated

_WAYS = "Give `means:`; or `arms:`, `best:` and `gap:`; or `arms:` and `prior:` to draw the means at random."


def read_means(entry: Json, document: Document, location: Location) -> Json:
    """A validated entry's `prior` and `changes`, with their defaults. The entry must give its means in one way."""
    ways = [key for key in ("means", "best", "prior") if entry[key] is not None]
    if entry["gap"] and "best" not in ways:
        raise document.error((*location, "gap"), "is given without best", _WAYS)
    if entry["best"] and not entry["gap"]:
        raise document.error((*location, "best"), "is given without gap", _WAYS)
    if ways[1:]:
        raise document.error((*location, ways[1]), f"is given beside {ways[0]}", _WAYS)
    if not entry["means"] and not entry["arms"]:
        raise document.error(location, "has no arms", _WAYS)
    drawn = not entry["means"] and not entry["best"]
    return {
        "prior": _read_prior(entry["kind"], entry["prior"], document, (*location, "prior")) if drawn else None,
        "changes": _read_changes(entry["kind"], entry["changes"], document, (*location, "changes")),
    }


def resolve_means(settings: Json, document: Document, location: Location) -> Json:
    """The `arms` and the first `means` of one environment. Each of its lists must have a value for every arm."""
    means, arms = settings["means"], settings["arms"] or len(settings["means"])
    if means and len(means) != arms:
        raise document.error((*location, "arms"), f"is {arms}, but there are {len(means)} means", "Remove it.")
    if settings["best"] is not None:
        # In decimals, so that 0.3 − 0.1 is the 0.2 that one would type.
        other = float(Decimal(repr(settings["best"])) - Decimal(repr(settings["gap"])))
        if other < (least := KINDS[settings["kind"]].mean_range[0]):
            problem = f"is {exact(settings['gap'])}, which gives the other arms a mean of {exact(other)}"
            raise document.error((*location, "gap"), problem, f"Keep best − gap at {exact(least)} or above.")
        means = [settings["best"], *[other] * (arms - 1)]
    lists: dict[Location, list[object] | None] = {(key,): settings.get(key) for key in ("stds", "names")}
    lists |= {("changes", index, "means"): change["means"] for index, change in enumerate(settings["changes"])}
    for place, values in lists.items():
        if values and len(values) != arms:
            problem = f"has {counted(len(values), 'value')} for {counted(arms, 'arm')}"
            raise document.error((*location, *place), problem, "Give one for each arm.")
    return {"means": means, "arms": arms}


def prior_of(settings: Json) -> Prior | None:
    """The prior that an environment's settings describe."""
    given = settings.get("prior") or {}
    forms = prior_sections(settings["kind"]).items() if given else ()
    return next((form(**given) for form, keys in forms if keys.model_fields.keys() == given.keys()), None)


def _read_prior(kind: str, given: Json | None, document: Document, location: Location) -> Json:
    sections, default = prior_sections(kind).values(), KINDS[kind].default_prior
    remedy = f"Give {listed([' and '.join(f'`{key}`' for key in keys.model_fields) for keys in sections], last='or')}."
    if not given and default is None:
        raise document.error(location, f"is missing, and {kind} arms have no default", remedy)
    if not given and default:
        return {key: float(value) for key, value in asdict(default).items()}
    keys = next((keys for keys in sections if not keys.model_fields.keys().isdisjoint(given or ())), None)
    if keys is None:
        raise document.error(location, f"is {shown(given)}, which is no prior for {kind} arms", remedy)
    prior = validated(keys, given, document, location)
    if "low" in prior and prior["low"] > prior["high"]:
        raise document.error((*location, "low"), f"is {exact(prior['low'])}, which is above high", "Swap the two.")
    return prior


def _read_changes(kind: str, given: list[Json], document: Document, location: Location) -> list[Json]:
    changes = [validated(change_section(kind), item, document, (*location, index)) for index, item in enumerate(given)]
    for index, (earlier, later) in enumerate(pairwise(changes), start=1):
        if later["step"] <= earlier["step"]:
            problem = f"is {later['step']:,}, which is not after the change before it"
            raise document.error((*location, index, "step"), problem, "List the changes in the order of their steps.")
    return changes

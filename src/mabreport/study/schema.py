"""The keys of a study file as pydantic models, and messages about the values that break them."""

import difflib
import re
import reprlib
from collections.abc import Container, Iterable
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from mabreport.core.errors import StudyError
from mabreport.core.experiment import Json
from mabreport.core.notation import listed
from mabreport.policies import POLICIES
from mabreport.policies.base import REQUIRED, Parameter
from mabreport.study import limits
from mabreport.study.reader import Document, Location
from mabreport.study.values import (
    Date,
    Digits,
    FilePath,
    Flag,
    FolderName,
    Line,
    matching,
    number,
    one_or_more,
    or_none,
    whole,
)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, protected_namespaces=())


def section(name: str, /, **fields: tuple[Any, Any, str]) -> type[Section]:
    """A model from each key's type, default and description."""
    described: dict[str, Any] = {
        key: (kind, Field(default, description=meaning)) for key, (kind, default, meaning) in fields.items()
    }
    return create_model(name, __base__=Section, **described)


_DOI = matching(r"10\.\d{4,9}(\.\d+)?/[A-Za-z0-9:/_;\-.()\[\]]+", r"https?://(dx\.)?doi\.org/|doi: ?", "Give a DOI.")
_ORCID = matching(r"(\d{4}-){3}\d{3}[\dX]", r"https?://orcid\.org/", "Give an ORCID iD: four groups of four digits.")

AUTHOR = section(
    "Author",
    family=(Line | None, None, "A person's family name."),
    given=(Line | None, None, "A person's given names."),
    name=(Line | None, None, "An organisation's name, or any name that must stay whole."),
    affiliation=(Line | None, None, "A person's institution."),
    orcid=(_ORCID | None, None, "An ORCID iD."),
)
PUBLISHED_QUANTITIES = ("regret", "mean_reward", "best_share")
PUBLISHED = section(
    "Published",
    source=(Line, REQUIRED, "Where the value was published."),
    agent=(Line, REQUIRED, "The label of the agent that it is compared with."),
    environment=(Line | None, None, "The label of the environment, if there are several."),
    regret=(Digits | None, None, "The mean regret, with the digits that were published."),
    mean_reward=(Digits | None, None, "The mean reward per step, with the digits that were published."),
    best_share=(Digits | None, None, "The share of pulls of the best arm, with the digits that were published."),
    step=(whole(1, limits.STEPS) | None, None, "The step at which it holds. It defaults to the last."),
    episodes=(whole(1, limits.EPISODES) | None, None, "Its number of episodes. Without it, the value counts as exact."),
)
LABEL = (Line | None, None, "Its name in the report. In a sweep, the swept values are added to it.")
_TOP_LEVEL: dict[str, tuple[Any, Any, str]] = {
    "title": (Line, "A bandit study", "The report's title."),
    "authors": (one_or_more(Any, 200, empty=True), [], "Needed only for freezing."),
    "date": (Date | None, None, "For the citation. It defaults to the day of freezing."),
    "license": (Line | None, None, "For the citation: an SPDX identifier, such as CC-BY-4.0."),
    "doi": (_DOI | None, None, "For the citation: a DOI that an archive has reserved for this study."),
    "seed": (whole(0, 2**128), 1, "The key to every random stream."),
    "steps": (whole(1, limits.STEPS), 1000, "The length of an episode."),
    "episodes": (whole(1, limits.EPISODES), 1000, "How many episodes each agent plays."),
    "environment": (dict[str, Any] | None, None, "The arms."),
    "environments": (one_or_more(dict[str, Any], limits.ENVIRONMENTS) | None, None, "Several environments."),
    "agents": (one_or_more(dict[str, Any], limits.AGENTS), REQUIRED, "Policies with their parameters."),
    "float16_demo": (Flag, False, "Whether to demonstrate the float16 fault in the standard deviation."),
    "text": (FilePath | None, None, "A Markdown file with the author's own discussion."),
    "templates": (FilePath | None, None, "A folder of templates and styles that override the built-in ones."),
    "pdf": (Flag, False, "Whether to write each figure as PDF too."),
    "name": (FolderName | None, None, "The name of the results folder. It defaults to the study file's."),
    "horizons": (one_or_more(whole(1, limits.STEPS), limits.HORIZONS, empty=True), [], "More steps to compare at."),
    "published": (one_or_more(dict[str, Any], limits.PUBLISHED, empty=True), [], "Other people's values."),
    "bibliography": (FilePath | None, None, "A BibTeX file, from which the text cites with [@key]."),
    "figure_style": (FilePath | None, None, "A matplotlib style file for the PDF figures. It turns `pdf` on."),
}
STUDY = section("Study", **_TOP_LEVEL)
PLAYS = section(
    "Plays",
    environments=(one_or_more(Line) | None, None, "The labels of the environments that it plays. By default, all."),
)


def _parameter_field(parameter: Parameter) -> tuple[Any, Any, str]:
    ranged = whole if parameter.type is int else number
    kind = Flag if parameter.type is bool else ranged(parameter.low, parameter.high)
    default = parameter.default if parameter.default is REQUIRED else [parameter.default]
    return one_or_more(or_none(kind) if parameter.default is None else kind), default, parameter.meaning


@cache
def policy_section(name: str, parameters: tuple[Parameter, ...]) -> type[Section]:
    """The keys of an entry for a built-in policy with these parameters."""
    fields = {parameter.name: _parameter_field(parameter) for parameter in parameters}
    return section(name, policy=(Literal[name], REQUIRED, POLICIES[name].rule), label=LABEL, **fields)


def validated(model: type[Section], data: Any, document: Document, location: Location) -> Json:
    """`data` with every default filled in, or a StudyError about its first few faults."""
    try:
        return model.model_validate(data).model_dump(by_alias=True)
    except ValidationError as failure:
        faults = failure.errors()
        # A misspelt key also shows up as a missing one, which says nothing more.
        unknown = [fault for fault in faults if fault["type"] == "extra_forbidden"]
        messages = [str(_explain(fault, model, data, document, location)) for fault in (unknown or faults)[:3]]
        raise StudyError("\n".join(messages)) from None


def _explain(fault: Any, model: type[Section], data: Any, document: Document, base: Location) -> StudyError:
    inner = fault["loc"]
    location = (*base, *_as_typed(inner, data))
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        keys = [field.alias or key for key, field in model.model_fields.items()]
        cut_at_a_comma = re.fullmatch(r"\d+ ?%?", str(inner[-1]))
        remedy = "Write decimals with a point, as in 0.25." if cut_at_a_comma else suggest(inner[-1], keys)
        return document.error(location, f"(set to {shown(fault['input'])}) is not a key here", remedy)
    if fault["type"] == "missing":
        field = model.model_fields.get(inner[-1])
        return document.error(location, "is missing", f"Add it. {(field and field.description) or ''}".strip())
    remedy = fault["ctx"]["error"] if fault["type"] == "value_error" else "Give `key: value` pairs, one to a line."
    return document.error(location, f"is {shown(fault['input'])}", str(remedy))


def _as_typed(location: Location, data: Any) -> Location:
    """A fault's location, without the indices of the brackets that were left out."""
    key, *indices = location or ("",)
    depth, value = 0, data.get(key) if isinstance(data, dict) else None
    while isinstance(value, list | tuple) and value:
        depth, value = depth + 1, value[0]
    return (*location[:1], *indices[max(len(indices) - depth, 0) :])


def in_any_case(word: Any, known: Container[str]) -> Any:
    """The known word that `word` spells, or else `word` itself."""
    return word.lower() if isinstance(word, str) and word.lower() in known else word


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    if value is None or (isinstance(value, str | list) and not value):
        return "empty"
    return value if isinstance(value, str) and value.isprintable() and len(value) < 60 else reprlib.repr(value)


def suggest(word: Any, known: Iterable[str]) -> str:
    """The nearest known word, or else all of them, as a sentence."""
    choices = {choice.lower(): choice for choice in known}
    if close := difflib.get_close_matches(str(word).lower()[:60], choices, n=1):
        return f"Did you mean {choices[close[0]]}?"
    return f"Use {listed(list(choices.values()), most=25, last='or')}."

"""The keys of a study file, as pydantic models and as a JSON Schema."""

import difflib
import reprlib
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, Union

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from mabreport.core.errors import StudyError
from mabreport.core.experiment import Json
from mabreport.core.notation import listed
from mabreport.policies import POLICIES
from mabreport.policies.base import REQUIRED, Parameter
from mabreport.study import limits
from mabreport.study.reader import Document, Location
from mabreport.study.values import Date, Flag, Line, matching, number, one_or_more, or_none, whole


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, protected_namespaces=())


def _section(name: str, /, **fields: tuple[Any, Any, str]) -> type[Section]:
    """A model from each key's type, default and description."""
    described: dict[str, Any] = {
        key: (kind, Field(default, description=meaning)) for key, (kind, default, meaning) in fields.items()
    }
    return create_model(name, __base__=Section, **described)


_ARMS = (whole(1, limits.ARMS) | None, None, "The number of arms, whose means each episode draws anew.")
_DOI = matching(r"10\.\d{4,9}(\.\d+)?/[A-Za-z0-9:/_;\-.()\[\]]+", r"https?://(dx\.)?doi\.org/|doi: ?", "Give a DOI.")
_ORCID = matching(r"(\d{4}-){3}\d{3}[\dX]", r"https?://orcid\.org/", "Give an ORCID iD: four groups of four digits.")

AUTHOR = _section(
    "Author",
    family=(Line | None, None, "A person's family name."),
    given=(Line | None, None, "A person's given names."),
    name=(Line | None, None, "An organisation's name, or any name that must stay whole."),
    affiliation=(Line | None, None, "A person's institution."),
    orcid=(_ORCID | None, None, "An ORCID iD."),
)
PRIOR = _section(
    "Prior",
    mean=(number(), 0.0, "The mean of the arms' means."),
    std=(number(0), 1.0, "Their standard deviation."),
)
ENVIRONMENTS = {
    "bernoulli": _section(
        "Bernoulli",
        kind=(Literal["bernoulli"], REQUIRED, "Each pull pays 1 or 0."),
        means=(one_or_more(number(0, 1), limits.ARMS) | None, None, "Each arm's chance of paying."),
        arms=_ARMS,
    ),
    "gaussian": _section(
        "Gaussian",
        kind=(Literal["gaussian"], REQUIRED, "Each pull pays the arm's mean plus normal noise."),
        means=(one_or_more(number(), limits.ARMS) | None, None, "Each arm's mean."),
        arms=_ARMS,
        prior=(PRIOR | None, None, "The normal distribution that the means of `arms` are drawn from."),
        noise=(number(0), 1.0, "The standard deviation of a reward."),
        drift=(number(0), 0.0, "The standard deviation of the step that each mean takes after every step."),
    ),
}
_LABEL = (Line | None, None, "The agent's name in the report. In a sweep, the swept values are added to it.")
_TOP_LEVEL = {
    "title": (Line, "A bandit study", "The report's title."),
    "authors": (one_or_more(Any, 200, empty=True), [], "Needed only for freezing."),
    "date": (Date | None, None, "For the citation. It defaults to the day of freezing."),
    "license": (Line | None, None, "For the citation: an SPDX identifier, such as CC-BY-4.0."),
    "doi": (_DOI | None, None, "For the citation: a DOI that an archive has reserved for this study."),
    "seed": (whole(0, 2**128), 1, "The key to every random stream."),
    "steps": (whole(1, limits.STEPS), 1000, "The length of an episode."),
    "episodes": (whole(1, limits.EPISODES), 1000, "How many episodes each agent plays."),
    "environment": (dict[str, Any], REQUIRED, "The arms."),
    "agents": (one_or_more(dict[str, Any], limits.AGENTS), REQUIRED, "Policies with their parameters."),
    "float16_demo": (Flag, False, "Whether to demonstrate the float16 fault in the standard deviation."),
    "text": (Line | None, None, "A Markdown file with the author's own discussion."),
    "templates": (Line | None, None, "A folder of templates and styles that override the built-in ones."),
    "pdf": (Flag, False, "Whether to write each figure as PDF too."),
}
STUDY = _section("Study", **_TOP_LEVEL)


def _parameter_field(parameter: Parameter) -> tuple[Any, Any, str]:
    ranged = whole if parameter.type is int else number
    kind = Flag if parameter.type is bool else ranged(parameter.low, parameter.high)
    default = parameter.default if parameter.default is REQUIRED else [parameter.default]
    return one_or_more(or_none(kind) if parameter.default is None else kind), default, parameter.meaning


@cache
def policy_section(name: str, arms: str | None = None) -> type[Section]:
    """The keys of an entry for this policy: on these arms, or on any."""
    policy = POLICIES[name]
    fields = {p.name: _parameter_field(p) for p in policy.parameters if arms is None or p.arms in (None, arms)}
    return _section(name, policy=(Literal[name], REQUIRED, policy.rule), label=_LABEL, **fields)


def json_schema() -> Json:
    class UserPolicy(Section):
        """A policy of your own. The other keys are the parameters of its `choose`."""

        model_config = ConfigDict(extra="allow")
        policy: Annotated[str, Field(pattern=r"\.py$")]
        label: str | None = None

    entry: Any = Union[(*map(policy_section, POLICIES), UserPolicy)]
    environment: Any = Union[tuple(ENVIRONMENTS.values())]  # noqa: UP007
    precise = {"authors": one_or_more(str | AUTHOR), "environment": environment, "agents": one_or_more(entry)}
    fields: dict[str, Any] = {key: (precise.get(key, kind), *rest) for key, (kind, *rest) in _TOP_LEVEL.items()}
    schema = _section("mabreport study", **fields).model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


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
    if inner and isinstance(inner[-1], int) and len(inner) == 2 and not isinstance(data[inner[0]], list):
        inner = inner[:1]  # a single value, without brackets
    location = (*base, *inner)
    if fault["type"] == "extra_forbidden":
        section = PRIOR if len(inner) > 1 else model
        keys = [field.alias or key for key, field in section.model_fields.items()]
        mend = "Write decimals with a point, as in 0.25." if str(inner[-1]).isdigit() else suggest(inner[-1], keys)
        return document.error(location, f"(set to {shown(fault['input'])}) is not a key here", mend)
    if fault["type"] == "missing":
        field = model.model_fields.get(inner[-1])
        return document.error(location, "is missing", f"Add it. {(field and field.description) or ''}".strip())
    mend = fault["ctx"]["error"] if fault["type"] == "value_error" else "Give `key: value` pairs, one to a line."
    return document.error(location, f"is {shown(fault['input'])}", str(mend))


def shown(value: Any) -> str:
    if value is None or (isinstance(value, str | list) and not value):
        return "empty"
    return value if isinstance(value, str) and value.isprintable() and len(value) < 60 else reprlib.repr(value)


def suggest(word: Any, known: Iterable[str]) -> str:
    choices = list(known)
    if close := difflib.get_close_matches(str(word).lower()[:60], choices, n=1):
        return f"Did you mean {close[0]}?"
    return f"Use {listed(choices, most=20, last='or')}."

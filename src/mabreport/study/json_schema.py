"""The keys of a study file as a JSON Schema, for editors."""

from collections.abc import Iterable
from typing import Annotated, Any, Union

from pydantic import ConfigDict, Field, create_model

from mabreport.core.experiment import Json
from mabreport.policies import POLICIES
from mabreport.rewards import KINDS
from mabreport.study import schema
from mabreport.study.environment_schema import change_section, environment_section, prior_sections
from mabreport.study.values import one_or_more


class UserPolicy(schema.PLAYS):  # type: ignore[misc, valid-type]
    """A policy of your own. The other keys are its parameters."""

    model_config = ConfigDict(extra="allow")
    policy: Annotated[str, Field(pattern=r"\.py(:\w+)?$")]
    label: str | None = None


def json_schema() -> Json:
    """The content of study.schema.json."""
    built_in = (schema.policy_section(name, policy.parameters) for name, policy in POLICIES.items())
    agents = [create_model(keys.__name__, __base__=(schema.PLAYS, keys)) for keys in built_in]
    environment = _any_of(map(_environment, KINDS))
    study = _refined(
        schema.STUDY,
        authors=one_or_more(str | schema.AUTHOR),
        environment=environment,
        environments=one_or_more(environment),
        agents=one_or_more(_any_of([*agents, UserPolicy])),
        published=one_or_more(schema.PUBLISHED),
    )
    one_or_several = [{"required": ["environment"]}, {"required": ["environments"]}]
    described = study.model_json_schema() | {"title": "mabreport study", "oneOf": one_or_several}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **described}


def _environment(kind: str) -> type[schema.Section]:
    if KINDS[kind].from_log:
        return environment_section(kind)
    prior, changes = _any_of(prior_sections(kind).values()), one_or_more(change_section(kind))
    return _refined(environment_section(kind), prior=prior, changes=changes)


def _any_of(options: Iterable[Any]) -> Any:
    return Union[tuple(options)]  # noqa: UP007


def _refined(keys: type[schema.Section], **types: Any) -> type[schema.Section]:
    """The same keys, with precise types for those whose content is validated in a step of its own."""
    fields = keys.model_fields
    refined: dict[str, Any] = {
        key: (kind, Field(fields[key].default, description=fields[key].description)) for key, kind in types.items()
    }
    return create_model(keys.__name__, __base__=keys, **refined)

"""Reads `published:`, the values that other people have printed for runs like ours."""

from dataclasses import replace

from mabreport.core.experiment import Json
from mabreport.core.notation import listed
from mabreport.study import limits, schema
from mabreport.study.environments import find_environments
from mabreport.study.model import PublishedValue, Study
from mabreport.study.reader import Document, Location
from mabreport.study.schema import shown, suggest, validated
from mabreport.study.values import digits_of


def with_published(study: Study, document: Document) -> Study:
    """The study with its published values. A value's step becomes a horizon unless it is recorded anyway."""
    entries = [
        validated(schema.PUBLISHED, given, document, ("published", index))
        for index, given in enumerate(study.settings["published"])
    ]
    values = [_value(entry, study, document, ("published", index)) for index, entry in enumerate(entries)]
    environments = list(study.environments)
    for index, environment in enumerate(environments):
        experiment = environment.experiment
        steps = {value.step for value in values if study.runs[value.run].environment == index}
        if unrecorded := steps and steps - {*experiment.grid}:
            horizons = tuple(sorted({*experiment.extra_horizons, *unrecorded}))
            document.refuse_past(len(horizons), limits.HORIZONS, "horizons, with the steps of its published values")
            environments[index] = replace(environment, experiment=replace(experiment, extra_horizons=horizons))
    runs = [replace(run, experiment=environments[run.environment].experiment) for run in study.runs]
    written = [{key: value for key, value in entry.items() if value is not None} for entry in entries]
    settings = study.settings | {"published": written}
    return replace(study, settings=settings, environments=environments, runs=runs, published=values)


def _value(entry: Json, study: Study, document: Document, location: Location) -> PublishedValue:
    quantities = [name for name in schema.PUBLISHED_QUANTITIES if entry[name] is not None]
    if len(quantities) != 1:
        remedy = f"Give one of {listed(schema.PUBLISHED_QUANTITIES, last='or')} in each item."
        raise document.error(location, f"has {listed(quantities) or 'no value'}", remedy)
    quantity, run = quantities[0], _find_run(entry, study, document, location)
    value, rounding = digits_of(entry[quantity])
    if quantity == "best_share" and not 0 <= value <= 1:
        raise document.error((*location, quantity), f"is {entry[quantity]}", "Give a share, as in 0.842 or 84.2%.")
    last = study.runs[run].experiment.steps
    if (step := entry["step"] or last) > last:
        problem = f"is {step:,}, after the last step, {last:,}"
        raise document.error((*location, "step"), problem, "Lower it, or raise `steps`.")
    return PublishedValue(entry["source"], run, quantity, step, value, rounding, entry["episodes"])


def _find_run(entry: Json, study: Study, document: Document, location: Location) -> int:
    place, found = (*location, "environment"), list(range(len(study.environments)))
    if entry["environment"]:
        found = find_environments(entry["environment"], study.environments, document, place)
    if found[1:]:
        problem = f"is {shown(entry['environment'])}, a whole sweep" if entry["environment"] else "is missing"
        raise document.error(place, problem, f"Give {listed([study.environments[i].label for i in found], last='or')}.")
    runs = {index: study.runs[index] for index in study.runs_in(found[0])}
    by_name = {run.agent_id: index for index, run in runs.items()} | {run.label: index for index, run in runs.items()}
    if entry["agent"] not in by_name:
        problem = f"is {shown(entry['agent'])}, which is no agent's label in this environment"
        raise document.error((*location, "agent"), problem, suggest(entry["agent"], [r.label for r in runs.values()]))
    return by_name[entry["agent"]]

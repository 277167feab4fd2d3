"""Validates a study, and expands its sweeps into agents."""

import math
import os
from collections.abc import Container, Mapping
from itertools import count, product
from pathlib import Path
from typing import Any

from mabreport.core.experiment import Agent, Environment, Experiment, Json, NormalPrior, UniformPrior, UserCode
from mabreport.policies import POLICIES
from mabreport.study import limits, naming, schema
from mabreport.study.authors import names_several
from mabreport.study.files import NamedFiles
from mabreport.study.model import NamedEnvironment, Run, Study
from mabreport.study.reader import Document, Location, read_document
from mabreport.study.schema import shown, suggest, validated
from mabreport.study.text import read_text
from mabreport.study.user_policies import read_policy

Source = str | os.PathLike[str] | Mapping[str, Any]


def load_study(source: Source, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read a study from its file, or from a mapping whose paths are relative to the current folder."""
    if isinstance(source, Mapping):
        name, folder, document = "study", Path(), Document("study", dict(source))
    else:
        path = Path(source)
        name, folder, document = path.stem.strip(". ") or "study", path.parent, read_document(path)
    if not isinstance(document.data, dict):
        raise document.error((), f"is {shown(document.data)}", "Give at least `environment:` and `agents:`.")
    document.overridden = tuple(overrides or ())
    settings = validated(schema.STUDY, {**document.data, **(overrides or {})}, document, ())

    settings["authors"] = [_author(author, document, ("authors", i)) for i, author in enumerate(settings["authors"])]
    settings["environment"] = _environment(settings["environment"], document)
    given = settings["environment"]
    prior = None if given["means"] else NormalPrior(**given["prior"]) if given.get("prior") else UniformPrior(0, 1)
    environment = Environment(**given | {"means": given["means"] and tuple(given["means"]), "prior": prior})
    experiment = Experiment(environment, *(settings[key] for key in ("steps", "episodes", "seed", "float16_demo")))

    files, templates = NamedFiles(folder, document), dict[str, str]()
    entries = settings["agents"]
    settings["agents"] = [_entry(entry, environment, files, ("agents", i)) for i, entry in enumerate(entries)]
    _refuse_past_limits(settings["agents"], experiment, document)
    runs, text = _entrants(settings["agents"], files, experiment), read_text(settings, files)
    if settings["templates"]:
        settings["templates"], templates = files.read_templates(settings["templates"], ("templates",))
    sizes = {key: settings[key] for key in ("steps", "episodes")}
    named = NamedEnvironment("bernoulli", "Bernoulli", given | sizes, experiment)
    return Study(name, settings, [named], runs, text, templates)


def _author(author: Any, document: Document, location: Location) -> str | Json:
    given = author if isinstance(author, dict) else {"name": author}
    fields = {key: value for key, value in validated(schema.AUTHOR, given, document, location).items() if value}
    if ("name" in fields) == ("family" in fields) or {"name", "given"} <= fields.keys():
        raise document.error(location, f"is {shown(author)}", "Give a name, or `family:` and `given:`.")
    if isinstance(author, str) and names_several(author):
        mend = "List each author apart, as in [One Name, Other Name], or give `family:` and `given:`, or `name:`."
        raise document.error(location, f"is {shown(author)}, which could be one author or several", mend)
    return fields if isinstance(author, dict) else str(fields["name"])


def _in_any_case(word: Any, known: Container[str]) -> Any:
    return word.lower() if isinstance(word, str) and word.lower() in known else word


def _environment(given: Json, document: Document) -> Json:
    kind = _in_any_case(given.get("kind"), schema.ENVIRONMENTS)
    if not isinstance(kind, str) or kind not in schema.ENVIRONMENTS:
        raise document.error(("environment", "kind"), f"is {shown(kind)}", suggest(kind, schema.ENVIRONMENTS))
    environment = validated(schema.ENVIRONMENTS[kind], given | {"kind": kind}, document, ("environment",))
    means, arms = environment["means"], environment["arms"]
    if means is None and arms is None:
        raise document.error(("environment",), "has no arms", "Give `means:`, or `arms:` to draw them at random.")
    if means and arms not in (None, len(means)):
        raise document.error(("environment", "arms"), f"is {arms}, but there are {len(means)} means", "Drop it.")
    if means and environment.get("prior"):
        raise document.error(("environment", "prior"), "is given beside means", "Keep `means`, or `arms` and `prior`.")
    if kind == "gaussian" and not means:
        environment["prior"] = environment["prior"] or schema.PRIOR().model_dump()
    return environment | {"arms": arms or len(means)}


def _entry(given: Json, environment: Environment, files: NamedFiles, location: Location) -> Json:
    """The entry with every default filled in, and a list only where it sweeps."""
    document, name, place = files.document, given.get("policy"), (*location, "policy")
    name = os.fspath(name) if isinstance(name, os.PathLike) else _in_any_case(name, POLICIES)
    if isinstance(name, str) and name.endswith(".py"):
        name, _, section = read_policy(name, files, place)
    elif isinstance(name, str) and name in POLICIES:
        if POLICIES[name].arms not in (None, environment.kind):
            problem = f"is {name}, which cannot play {environment.kind} arms"
            raise document.error(place, problem, f"Use {POLICIES[name].arms} arms, or another policy.")
        section = schema.policy_section(name, environment.kind)
    elif name is None and given:
        raise document.error(place, "is missing", f"Add it. This entry has only: {', '.join(map(shown, given))}.")
    else:
        raise document.error(place, f"is {shown(name)}", suggest(name, [*POLICIES, "a .py file of your own"]))
    entry = validated(section, given | {"policy": name}, document, location)
    for key, values in entry.items():
        if isinstance(values, list) and len(set(values)) < len(values):
            raise document.error((*location, key), f"is {shown(values)}, which repeats a value", "Give each once.")
    return {key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in entry.items()}


def _sweep(entry: Json) -> dict[str, list[Any]]:
    parameters = sorted(entry.keys() - {"policy", "label"})
    return {key: entry[key] if isinstance(entry[key], list) else [entry[key]] for key in parameters}


def _refuse_past_limits(entries: list[Json], experiment: Experiment, document: Document) -> None:
    agents = sum(math.prod(map(len, _sweep(entry).values())) for entry in entries)
    arms = agents * experiment.environment.arms
    for size, limit, unit in (
        (agents, limits.AGENTS, "agents"),
        (arms, limits.AGENTS_TIMES_ARMS, "agents × arms"),
        (arms * experiment.episodes * experiment.steps, limits.WORK, "agents × episodes × steps × arms"),
    ):
        if size > limit:
            raise document.error((), f"has {size:,} {unit}, past the limit of {limit:,}", "Split it, or shrink it.")


def _entrants(entries: list[Json], files: NamedFiles, experiment: Experiment) -> list[Run]:
    entrants: dict[str, Run] = {}
    slugs: set[str] = set()
    for index, entry in enumerate(entries):
        sweep = _sweep(entry)
        swept = [key for key, values in sweep.items() if len(values) > 1]
        for values in product(*sweep.values()):
            name = entry["policy"]
            code = UserCode(name, {name: files.texts[name].encode()}) if name in files.texts else None
            agent = Agent(name, dict(zip(sweep, values, strict=True)), code)
            label, stem = naming.label(agent, entry["label"], swept), naming.slug(agent)
            if label in entrants:
                problem = f"makes a second agent called “{label}”"
                raise files.document.error(("agents", index), problem, "Remove it, or give it a label of its own.")
            slug = next(slug for n in count(1) if (slug := stem if n == 1 else f"{stem}--{n}") not in slugs)
            slugs.add(slug)
            entrants[label] = Run(experiment, agent, label, slug, index)
    return list(entrants.values())

"""Reads `agents:`, and pairs each agent with the environments that it plays."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

from mabreport.core.experiment import Agent, Json, UserCode
from mabreport.policies import POLICIES
from mabreport.study import limits, naming, schema
from mabreport.study.environments import find_environments
from mabreport.study.files import NamedFiles
from mabreport.study.model import NamedEnvironment, Run
from mabreport.study.reader import Document, Location
from mabreport.study.schema import in_any_case, shown, suggest, validated
from mabreport.study.sweeps import Sweep, read_sweep
from mabreport.study.user_policies import read_policy


@dataclass(frozen=True)
class _Entry:
    """An item of `agents:`, validated."""

    policy: str
    label: str | None
    code: UserCode | None
    sweeps: dict[int, Sweep]
    """For each environment that it plays, since parameters and their defaults may depend on the environment."""
    defaults: dict[int, Json]
    """A built-in policy's, in each of those environments."""

    @property
    def common(self) -> Sweep:
        """The parameters that have the same values wherever they mean something."""
        values = {key: each for sweep in self.sweeps.values() for key, each in sweep.values.items()}
        varying = {key for sweep in self.sweeps.values() for key, each in sweep.values.items() if each != values[key]}
        return Sweep({key: each for key, each in values.items() if key not in varying})

    def unusual(self, params: Json) -> Json:
        """Those of an agent's parameters that are not at a built-in default."""
        if self.code:
            return params
        return {
            key: value
            for key, value in params.items()
            if any(defaults.get(key, value) != value for defaults in self.defaults.values())
        }


def read_runs(settings: Json, environments: list[NamedEnvironment], files: NamedFiles) -> list[Run]:
    """Every run, environment by environment. The entries of `agents` in `settings` get their defaults."""
    document, entries = files.document, list[_Entry]()
    for index, given in enumerate(settings["agents"]):
        entry, settings["agents"][index] = _read_entry(given, environments, files, ("agents", index))
        entries.append(entry)
    _refuse_past_limits(entries, environments, document)

    names, runs = _names(entries), list[Run]()
    prefixed = bool(settings["environments"] or environments[1:])
    for place, environment in enumerate(environments):
        labels = set[str]()
        for index, entry in enumerate(entries):
            for position, params in enumerate(entry.sweeps.get(place, ())):
                label, name = names[index, position]
                if label in labels:
                    problem = f"makes a second agent called “{label}”"
                    raise document.error(("agents", index), problem, "Remove it, or give it a label of its own.")
                labels.add(label)
                agent, name = Agent(entry.policy, params, entry.code), f"{environment.id}/{name}" if prefixed else name
                runs.append(Run(environment.experiment, agent, label, name, index, place))
        if not labels:
            problem = f"makes “{environment.label}”, which no agent plays"
            location = ("environments", environment.entry) if settings["environments"] else ("environment",)
            raise document.error(location, problem, "Remove it, or add it to an agent's `environments:`.")
    return runs


def _read_entry(
    given: Json, environments: list[NamedEnvironment], files: NamedFiles, location: Location
) -> tuple[_Entry, Json]:
    """The entry, and its settings with the defaults filled in."""
    document, given = files.document, dict(given)
    plays = validated(schema.PLAYS, {"environments": given.pop("environments", None)}, document, location)
    played = _played(plays["environments"], environments, document, (*location, "environments"))

    typed: Any = given.get("policy")
    typed = os.fspath(typed) if isinstance(typed, os.PathLike) else in_any_case(typed, POLICIES)
    if callable(typed) or (isinstance(typed, str) and (typed.endswith(".py") or ".py:" in typed)):
        entry = _read_users_entry(typed, given, played, files, location)
    elif isinstance(typed, str) and typed in POLICIES:
        entry = _read_built_in_entry(typed, given, played, document, location)
    elif typed is None and given:
        remedy = f"Add it. This entry has only: {', '.join(map(shown, given))}."
        raise document.error((*location, "policy"), "is missing", remedy)
    else:
        remedy = suggest(typed, [*POLICIES, "a .py file of your own"])
        raise document.error((*location, "policy"), f"is {shown(typed)}", remedy)

    written = {"policy": entry.policy, "label": entry.label} | entry.common.settings
    return entry, written | plays if plays["environments"] else written


def _played(
    words: list[str] | None, environments: list[NamedEnvironment], document: Document, location: Location
) -> dict[int, NamedEnvironment]:
    """The environments that these labels name, or else all, by their index."""
    found = (find_environments(word, environments, document, (*location, i)) for i, word in enumerate(words or ()))
    indices = set[int]().union(*found) or range(len(environments))
    return {index: environments[index] for index in sorted(indices)}


def _read_users_entry(
    typed: Any, given: Json, played: dict[int, NamedEnvironment], files: NamedFiles, location: Location
) -> _Entry:
    name, code, keys = read_policy(typed, files, (*location, "policy"))
    label, sweep = _read_parameters(keys, given | {"policy": name}, files.document, location)
    return _Entry(name, label, code, dict.fromkeys(played, sweep), {})


def _read_built_in_entry(
    name: str, given: Json, played: dict[int, NamedEnvironment], document: Document, location: Location
) -> _Entry:
    policy, label, sweeps = POLICIES[name], None, dict[int, Sweep]()
    for environment in played.values():
        if need := policy.refusal(environment.experiment.environment):
            where = f"“{environment.label}”" if len(played) > 1 else f"{environment.settings['kind']} arms"
            remedy = "Use another policy" + (
                ", or list its `environments:`." if len(played) > 1 else ", or other arms."
            )
            raise document.error(
                (*location, "policy"), f"is {name}, which cannot play {where}: it needs {need}", remedy
            )

    declared = {index: policy.parameters_in(each.experiment.environment) for index, each in played.items()}
    defaults = {index: {p.name: p.default for p in parameters} for index, parameters in declared.items()}
    somewhere = set[str]().union(*defaults.values())
    for index, parameters in declared.items():
        own = {key: value for key, value in given.items() if key in defaults[index] or key not in somewhere}
        keys = schema.policy_section(name, parameters)
        label, sweeps[index] = _read_parameters(keys, own | {"policy": name}, document, location)

    entry = _Entry(name, label, None, sweeps, defaults)
    for key in entry.common.swept:
        if lacking := [played[index].label for index in played if key not in defaults[index]]:
            problem = f"is swept, but means nothing in “{lacking[0]}”"
            raise document.error((*location, key), problem, "List this entry's `environments:`.")
    return entry


def _read_parameters(
    keys: type[schema.Section], given: Json, document: Document, location: Location
) -> tuple[str | None, Sweep]:
    entry = validated(keys, given, document, location)
    parameters = {key: values for key, values in entry.items() if key not in ("policy", "label")}
    return entry["label"], read_sweep(parameters, document, location)


def _refuse_past_limits(entries: list[_Entry], environments: list[NamedEnvironment], document: Document) -> None:
    runs = [(sweep.size, environments[index].experiment) for entry in entries for index, sweep in entry.sweeps.items()]
    arms = [(size * experiment.environment.arms, experiment) for size, experiment in runs]
    work = sum(size * experiment.episodes * experiment.steps for size, experiment in arms)
    document.refuse_past(sum(entry.common.size for entry in entries), limits.AGENTS, "agents")
    document.refuse_past(sum(size for size, _ in runs), limits.RUNS, "runs (agents × environments)")
    document.refuse_past(sum(size for size, _ in arms), limits.RUNS_TIMES_ARMS, "runs × arms")
    document.refuse_past(work, limits.WORK, "runs × episodes × steps × arms")


def _names(entries: list[_Entry]) -> dict[tuple[int, int], tuple[str, str]]:
    """The label and the id of each agent, by its entry and its position in that entry's sweep."""
    agents = {
        (index, position): (entry, Agent(entry.policy, params, entry.code))
        for index, entry in enumerate(entries)
        for position, params in enumerate(entry.common)
    }
    # Two files of one name, in different folders, go by their paths.
    unlabelled = {(naming.policy_title(agent), agent.policy) for entry, agent in agents.values() if not entry.label}
    namesakes = Counter(title for title, _ in unlabelled)
    captions, ids, hints, owners = [], [], [], []
    for entry, agent in agents.values():
        unusual, title = entry.unusual(agent.params), naming.policy_title(agent)
        path = agent.policy.replace(".py", "")
        title = entry.label or (path if entry.code and namesakes[title] > 1 else title)
        keys = entry.common.swept if entry.label else unusual
        captions.append(naming.Caption(title, {naming.parameter_title(agent, key): agent.params[key] for key in keys}))
        ids.append(naming.agent_id(agent, unusual))
        hints.append(entry.label or path)
        owners.append([entry.label, agent.policy, unusual])
    labels = naming.distinct(captions, naming.Caption.text)
    return dict(zip(agents, zip(labels, naming.unique_ids(ids, hints, owners), strict=True), strict=True))

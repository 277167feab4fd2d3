"""Reads `environment:` or `environments:` into named environments."""

from collections import Counter
from dataclasses import asdict, dataclass

from mabreport import rewards
from mabreport.core.experiment import Change, Environment, Experiment, Json
from mabreport.core.fingerprint import fingerprint
from mabreport.study import limits, naming
from mabreport.study.environment_schema import SWEEPABLE, environment_section
from mabreport.study.files import NamedFiles
from mabreport.study.means import prior_of, read_means, resolve_means
from mabreport.study.model import NamedEnvironment
from mabreport.study.reader import Document, Location
from mabreport.study.schema import in_any_case, shown, suggest, validated
from mabreport.study.sweeps import Sweep, read_sweep

_SHOWN_AT_THEIR_DEFAULT = ("kind", "means", "arms", "noise", "drift")
_NOT_IN_NAMES = ("kind", "label", "names")


@dataclass(frozen=True)
class _Entry:
    """An item of `environments:`, validated."""

    location: Location
    fixed: Json
    sweep: Sweep
    unusual: list[str]
    """The keys that are not at their default."""


@dataclass(frozen=True)
class _Member:
    """One of the environments that an entry makes."""

    entry: _Entry
    index: int
    """Of its entry."""
    own: Json
    """Its value of each key of its entry."""
    settings: Json
    experiment: Experiment

    @property
    def swept(self) -> Json:
        return {key: self.own[key] for key in self.entry.sweep.swept}

    @property
    def described(self) -> Json:
        """The settings that set it apart from its kind's defaults."""
        return {key: self.own[key] for key in self.entry.unusual if key not in _NOT_IN_NAMES}


def read_environments(settings: Json, files: NamedFiles) -> list[NamedEnvironment]:
    """The study's environments. Their entries in `settings` get their defaults."""
    document = files.document
    entries = [_read_entry(given, files, location) for location, given in _given_entries(settings, document).items()]
    document.refuse_past(sum(entry.sweep.size for entry in entries), limits.ENVIRONMENTS, "environments")
    members = [
        _member(entry, i, values, settings, document) for i, entry in enumerate(entries) for values in entry.sweep
    ]
    _refuse_steps_past_the_end(members, settings, document)

    labels, ids = _labels(members), _ids(members)
    for position, (label, member) in enumerate(zip(labels, members, strict=True)):
        if label in labels[:position]:
            problem = f"makes a second environment called “{label}”"
            raise document.error(member.entry.location, problem, "Remove it, or give it a label of its own.")

    written = [_written(entry, [member for member in members if member.entry is entry]) for entry in entries]
    settings |= {"environments": written} if settings["environments"] else {"environment": written[0]}
    settings["horizons"] = sorted({step for member in members for step in member.experiment.extra_horizons})
    return [_named(member, name, label) for member, name, label in zip(members, ids, labels, strict=True)]


def find_environments(
    word: str, environments: list[NamedEnvironment], document: Document, place: Location
) -> list[int]:
    """The index of the environment with this label or id, or those of a labelled entry's whole sweep."""
    for names in (
        [(each.label, each.id) for each in environments],
        [(each.settings.get("label"),) for each in environments],
    ):
        if found := [index for index, own in enumerate(names) if word in own]:
            return found
    labels = [environment.label for environment in environments]
    raise document.error(place, f"is {shown(word)}, which is no environment's label", suggest(word, labels))


def _given_entries(settings: Json, document: Document) -> dict[Location, Json]:
    if settings["environments"] and settings["environment"] is not None:
        raise document.error(("environments",), "is given beside environment", "List them all under `environments:`.")
    if settings["environments"]:
        return {("environments", index): given for index, given in enumerate(settings["environments"])}
    if settings["environment"] is None:
        raise document.error(("environment",), "is missing", "Add it, or `environments:` for several.")
    return {("environment",): settings["environment"]}


def _read_entry(given: Json, files: NamedFiles, location: Location) -> _Entry:
    document, kind = files.document, in_any_case(given.get("kind"), rewards.KINDS)
    if not isinstance(kind, str) or kind not in rewards.KINDS:
        raise document.error((*location, "kind"), f"is {shown(kind)}", suggest(kind, rewards.KINDS))
    keys = environment_section(kind)
    entry = validated(keys, given | {"kind": kind}, document, location)
    if entry.get("stds") and "noise" in given:
        raise document.error((*location, "stds"), "is given beside noise", "Keep one of the two.")
    if repeated := [name for name, uses in Counter(entry["names"] or ()).items() if uses > 1]:
        raise document.error((*location, "names"), f"has {shown(repeated[0])} twice", "Give each arm its own name.")
    entry |= read_means(entry, document, location)

    defaults = {key: field.default for key, field in keys.model_fields.items()}
    usual_prior = rewards.KINDS[kind].default_prior
    unusual = [key for key, value in entry.items() if value != defaults[key]]
    if usual_prior and entry.get("prior") == asdict(usual_prior):
        unusual.remove("prior")
    if entry.get("means") and entry["arms"]:
        unusual.remove("arms")
    if entry.get("stds"):
        entry["noise"] = None
    sweep = read_sweep({key: entry[key] for key in SWEEPABLE if entry.get(key)}, document, location)
    return _Entry(location, entry, sweep, unusual)


def _member(entry: _Entry, index: int, values: Json, study: Json, document: Document) -> _Member:
    own = entry.fixed | values
    settings = own | resolve_means(own, document, entry.location)
    settings |= {key: own[key] or study[key] for key in ("steps", "episodes")}
    steps = settings["steps"]
    settings["changes"] = [change for change in settings["changes"] if change["step"] <= steps]
    environment = Environment(
        kind=settings["kind"],
        arms=settings["arms"],
        means=tuple(settings["means"]) if settings["means"] else None,
        prior=prior_of(settings),
        noise=settings.get("noise") or 0.0,
        stds=tuple(settings["stds"]) if settings.get("stds") else None,
        df=settings.get("df"),
        drift=settings.get("drift", 0.0),
        changes=tuple(Change(change["step"], tuple(change["means"])) for change in settings["changes"]),
        batch=settings["batch"],
        delay=settings["delay"],
    )
    horizons = tuple(sorted({step for step in study["horizons"] if step <= steps}))
    experiment = Experiment(environment, steps, settings["episodes"], study["seed"], study["float16_demo"], horizons)
    return _Member(entry, index, own, settings, experiment)


def _refuse_steps_past_the_end(members: list[_Member], settings: Json, document: Document) -> None:
    """A horizon or a change that no episode reaches is a slip, unless a trial run has cut the steps short."""
    if "steps" in document.overridden:
        return
    longest = {member.index: 0 for member in members}
    for member in members:
        longest[member.index] = max(longest[member.index], member.experiment.steps)
    asked: dict[Location, tuple[int, int]] = {
        ("horizons", position): (step, max(longest.values())) for position, step in enumerate(settings["horizons"])
    }
    for member in members:
        for position, change in enumerate(member.own.get("changes", ())):
            asked[*member.entry.location, "changes", position, "step"] = change["step"], longest[member.index]
    for place, (step, last) in asked.items():
        if step > last:
            raise document.error(place, f"is {step:,}, after the last step, {last:,}", "Lower it, or raise `steps`.")


def _labels(members: list[_Member]) -> list[str]:
    """Without a label of its own, an environment shows its kind, and the keys in which those of its kind differ."""
    titles = [member.own["label"] or _title(member) for member in members]
    captions = []
    for member, title in zip(members, titles, strict=True):
        shown_keys = member.swept
        if not member.own["label"]:
            peers = [peer for peer, other in zip(members, titles, strict=True) if other == title]
            described = member.described.items()
            shown_keys = {key: value for key, value in described if any(peer.own.get(key) != value for peer in peers)}
        captions.append(naming.Caption(title, shown_keys))
    return naming.distinct(captions, naming.Caption.text)


def _title(member: _Member) -> str:
    title = rewards.of(member.experiment.environment).title
    return title[0].upper() + title[1:]


def _ids(members: list[_Member]) -> list[str]:
    """Each comes from the environment's own entry: its label and swept values, or else its kind and settings."""
    ids, hints, owners = [], [], []
    for member in members:
        label, title = member.own["label"], member.own["kind"]
        settings = member.swept if label else member.described
        sizes = {key: settings[key] for key in settings if key in ("steps", "episodes") and key not in member.swept}
        if label:
            title = label if naming.plain_id(label, {}) else f"{title}-{fingerprint(label)[:8]}"
        ids.append(naming.plain_id(title, {key: value for key, value in settings.items() if key not in sizes}))
        hints.append(naming.plain_id("", sizes))
        owners.append([label, settings])
    return naming.unique_ids(ids, hints, owners)


def _written(entry: _Entry, members: list[_Member]) -> Json:
    """The entry as `Study.settings` has it."""
    written = entry.fixed | entry.sweep.settings
    if len(members) == 1:
        written["arms"] = members[0].settings["arms"]
    written["changes"] = max((member.settings["changes"] for member in members), key=len)
    return _trimmed(written, entry.unusual)


def _trimmed(settings: Json, keep: list[str]) -> Json:
    """Without the optional keys that are at their default. `prior` stands with `drift`, as it has since format 1."""
    keep = [*keep, *_SHOWN_AT_THEIR_DEFAULT, *(["prior"] if "drift" in settings else [])]
    return {key: value for key, value in settings.items() if key in keep and value != []}


def _named(member: _Member, name: str, label: str) -> NamedEnvironment:
    settings = _trimmed(member.settings, [*member.entry.unusual, "steps", "episodes"])
    names = tuple(settings["names"]) if settings.get("names") else None
    return NamedEnvironment(name, label, settings, member.experiment, names, member.index, member.swept)

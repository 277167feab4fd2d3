"""Reads `environment:` or `environments:` into named environments."""

from dataclasses import dataclass

from mabreport import rewards
from mabreport.core.experiment import Change, Environment, Experiment, Json, Tally
from mabreport.core.fingerprint import fingerprint
from mabreport.study import limits, naming
from mabreport.study.environment_entry import Entry, read_entries
from mabreport.study.logs import Logs
from mabreport.study.logs.model import Log, mean_of, pooled
from mabreport.study.means import prior_of, resolve_means
from mabreport.study.model import NamedEnvironment
from mabreport.study.reader import Document, Location
from mabreport.study.schema import shown, suggest

_NOT_IN_NAMES = ("kind", "label", "names")


@dataclass(frozen=True)
class _Member:
    """One of the environments that an entry makes."""

    entry: Entry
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


def read_environments(settings: Json, logs: Logs, document: Document) -> list[NamedEnvironment]:
    """The study's environments. Their entries in `settings` get their defaults."""
    entries = read_entries(settings, logs, document)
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
    by_name = [index for index, each in enumerate(environments) if word in (each.label, each.id)]
    by_entry = [index for index, each in enumerate(environments) if word == each.settings.get("label")]
    if by_name or by_entry:
        return by_name or by_entry
    labels = [environment.label for environment in environments]
    raise document.error(place, f"is {shown(word)}, which is no environment's label", suggest(word, labels))


def _member(entry: Entry, index: int, values: Json, study: Json, document: Document) -> _Member:
    own: Json = {"changes": []} | entry.keys | values
    tallies = _tallies(entry.log, own["pooled"]) if entry.log else None
    if tallies:
        means = [mean_of(tallies[0])] * len(tallies) if own["pooled"] else own["means"]
        settings: Json = own | {"means": means, "arms": len(means)}
    else:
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
        tallies=tallies,
        drift=settings.get("drift", 0.0),
        changes=tuple(Change(change["step"], tuple(change["means"])) for change in settings["changes"]),
        batch=settings["batch"],
        delay=settings["delay"],
    )
    horizons = tuple(sorted({step for step in study["horizons"] if step <= steps}))
    experiment = Experiment(environment, steps, settings["episodes"], study["seed"], study["float16_demo"], horizons)
    return _Member(entry, index, own, settings, experiment)


def _tallies(log: Log, pool: bool) -> tuple[Tally, ...]:
    tallies = [arm.tally for arm in log.arms]
    return (pooled(tallies),) * len(tallies) if pool else tuple(tallies)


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
        for position, change in enumerate(member.own["changes"]):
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


def _written(entry: Entry, members: list[_Member]) -> Json:
    """The entry as `Study.settings` has it."""
    written = entry.keys | entry.sweep.settings
    written["changes"] = max((member.settings["changes"] for member in members), key=len)
    for key in ("arms", "means") if entry.log else ("arms",):
        if all(member.settings[key] == members[0].settings[key] for member in members):
            written[key] = members[0].settings[key]
    return entry.trimmed(written)


def _named(member: _Member, name: str, label: str) -> NamedEnvironment:
    entry = member.entry
    return NamedEnvironment(
        id=name,
        label=label,
        settings=entry.trimmed(member.settings, "steps", "episodes"),
        experiment=member.experiment,
        names=tuple(entry.keys["names"] or ()) or None,
        entry=member.index,
        swept=member.swept,
        blank_rows=sum(arm.blank_rows for arm in entry.log.arms) if entry.log else 0,
        tally_file=entry.tally_file,
    )

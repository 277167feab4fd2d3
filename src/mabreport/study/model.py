"""A study once it has been read: self-contained, with the text of every file that it names."""

from dataclasses import dataclass

from mabreport.experiment import Agent, Experiment, Json


@dataclass(frozen=True)
class Entrant:
    """An agent as the report knows it."""

    agent: Agent
    label: str
    slug: str
    """Its folder in the results, and its key in values.tex."""
    entry: int
    """The item of `agents:` that it comes from."""


@dataclass(frozen=True)
class Study:
    name: str
    settings: Json
    """The study file with every default filled in."""
    experiment: Experiment
    entrants: list[Entrant]
    text: str | None
    templates: dict[str, str]

    @classmethod
    def from_json(cls, data: Json) -> "Study":
        entrants = [Entrant(**{**entrant, "agent": Agent(**entrant["agent"])}) for entrant in data["entrants"]]
        return cls(**{**data, "experiment": Experiment.from_json(data["experiment"]), "entrants": entrants})

    @property
    def agents(self) -> list[Agent]:
        return [entrant.agent for entrant in self.entrants]

    @property
    def sweeps(self) -> list[list[int]]:
        """For each entry that makes several agents, their indices."""
        entries: dict[int, list[int]] = {}
        for index, entrant in enumerate(self.entrants):
            entries.setdefault(entrant.entry, []).append(index)
        return [indices for indices in entries.values() if len(indices) > 1]

    @property
    def files(self) -> dict[str, str]:
        """Each file that `settings` names, by its path relative to the study file."""
        files = {agent.policy: agent.source for agent in self.agents if agent.source is not None}
        files |= {f"{self.settings['templates']}/{name}": text for name, text in self.templates.items()}
        return files | ({} if self.text is None else {self.settings["text"]: self.text})

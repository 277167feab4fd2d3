"""What agents and environments are called.

A label is for people, and is as short as the other labels allow. An id is for folders and for papers that quote by
id, so it never passes from one agent or environment to another when entries are removed or reordered.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, TypeVar

from mabreport.core.experiment import Agent, Json
from mabreport.core.fingerprint import fingerprint
from mabreport.core.notation import exact
from mabreport.policies import POLICIES

FEW_DIGITS = 4
ALL_DIGITS = 17
FEW_ITEMS = 6
LONGEST_ID = 80

Item = TypeVar("Item")


@dataclass(frozen=True)
class Caption:
    """A title with the settings that follow it, as in "UCB, c = 2". The settings' keys are written as they are."""

    title: str
    settings: Json

    def text(self, digits: int) -> str:
        settings = (f"{name} = {value_text(value, digits)}" for name, value in self.settings.items())
        return ", ".join(filter(None, [self.title, *settings]))


def policy_title(agent: Agent) -> str:
    """A built-in policy's title, or the name of the user's class or file."""
    return POLICIES[agent.policy].title if agent.code is None else _stem(agent)


def parameter_title(agent: Agent, name: str) -> str:
    """A parameter's symbol, or its name in words."""
    declared = POLICIES[agent.policy].parameters if agent.code is None else ()
    return next((p.symbol for p in declared if p.name == name and p.symbol), name.replace("_", " "))


def settings_text(agent: Agent, names: Sequence[str], digits: int = FEW_DIGITS) -> str:
    """Some of an agent's parameters, as in "ε = 0.1, step size = 0.2"."""
    return Caption("", {parameter_title(agent, name): agent.params[name] for name in names}).text(digits)


def value_text(value: Any, digits: int = ALL_DIGITS) -> str:
    """Any setting, with numbers to so many significant digits. Long lists are cut short unless all are asked for."""
    if isinstance(value, str):
        text = " ".join(value.split())
        return f'"{text}"' if re.fullmatch(r"[\d.,]*|true|false|none", text) else text
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(item, digits)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return _list_text([value_text(item, digits) for item in value], whole=digits == ALL_DIGITS)
    return exact(_rounded(value, digits) if isinstance(value, float) else value)


def value_texts(values: Sequence[Any]) -> list[str]:
    """Each value with a few digits, and only as many more as keep different values apart."""
    return distinct(values, value_text)


def distinct(items: Sequence[Item], write: Callable[[Item, int], str]) -> list[str]:
    """`write(item, digits)` for each item, with the fewest digits at which different items read differently."""
    complete = [write(item, ALL_DIGITS) for item in items]
    texts = {text: write(item, FEW_DIGITS) for text, item in zip(complete, items, strict=True)}
    for digits in range(FEW_DIGITS + 1, ALL_DIGITS + 1):
        uses = Counter(texts.values())
        texts |= {
            text: write(item, digits) for text, item in zip(complete, items, strict=True) if uses[texts[text]] > 1
        }
    return [texts[text] for text in complete]


def agent_id(agent: Agent, settings: Json) -> str:
    """Such as `epsilon-greedy-epsilon-0.25`."""
    return plain_id(_stem(agent), settings) or "policy"


def slug(agent: Agent) -> str:
    """A name for an agent's files, from its policy and parameters alone. Different agents may share it."""
    usual = {p.name: p.default for p in POLICIES[agent.policy].parameters} if agent.code is None else {}
    return agent_id(agent, {name: value for name, value in agent.params.items() if (name, value) not in usual.items()})


def plain_id(title: str, settings: Json) -> str:
    """A name that is safe in a path, an anchor and LaTeX. It is empty if there is no Latin letter or digit."""
    text = "-".join([title, *(f"{name}-{value_text(value)}" for name, value in settings.items())])
    spelt = text.replace("−", "minus-").replace(" × ", "x").replace(",", "").lower()
    safe = re.sub(r"[^a-z0-9.]+", "-", spelt).strip("-.")
    return safe if len(safe) <= LONGEST_ID else f"{safe[: LONGEST_ID - 10]}-{fingerprint(safe)[:8]}"


def unique_ids(ids: Sequence[str], hints: Sequence[str], owners: Sequence[object]) -> list[str]:
    """Where different owners ask for one id, none keeps it: each adds its hint, or else a hash of its own."""
    keys = list(map(fingerprint, owners))

    def shared(names: Sequence[str]) -> set[str]:
        uses = Counter(name for name, _ in set(zip(names, keys, strict=True)))
        return {name for name, count in uses.items() if count > 1}

    def suffixed(name: str, suffix: str) -> str:
        return f"{name}--{suffix}" if name in contested else name

    contested = shared(ids)
    hinted = [suffixed(name, plain_id(hint, {}) or key[:8]) for name, hint, key in zip(ids, hints, keys, strict=True)]
    alike = shared(hinted)
    return [suffixed(name, key[:8]) if new in alike else new for name, new, key in zip(ids, hinted, keys, strict=True)]


def _stem(agent: Agent) -> str:
    return (agent.code.class_name or PurePosixPath(agent.code.file).stem) if agent.code else agent.policy


def _rounded(value: float, digits: int) -> float:
    """Never to a whole number that it is not, so a discount of 0.99999 does not read as 1."""
    if abs(value) >= 10 ** (digits - 1):
        return float(round(value))
    shorter = (float(f"{value:.{count}g}") for count in range(digits, ALL_DIGITS))
    return next((rounded for rounded in shorter if not rounded.is_integer()), value)


def _list_text(items: list[str], whole: bool) -> str:
    """Three or more equal items in a row stand once, as in [0.9, 0.6 × 9]."""
    parts: list[str] = []
    for item, run in groupby(items):
        count = len(list(run))
        parts += [f"{item} × {count}"] if count > 2 else [item] * count
    if len(parts) > FEW_ITEMS and not whole:
        parts = [*parts[: FEW_ITEMS - 2], "…", parts[-1]]
    return f"[{', '.join(parts)}]"

"""The ways in which a definition chooses: by the highest index, by given chances, or by the highest random draw."""

from dataclasses import dataclass, replace

import numpy as np

from mabreport.policies.plain.past import TIE, Bools, Floats, Ints, Past


@dataclass(frozen=True)
class Choice:
    """What a definition does in each episode, at each of the `Past`'s steps."""

    arm: Ints
    """Its own choice, made with its own random numbers."""
    favour: Floats | Bools
    """How much it favours each arm, given the past alone."""
    unsure: Bools
    """Where rounding may decide between arms."""
    best: Bools | None = None
    """Its favourite arms, if it knows how likely it is to pull one. Arms that are tied within rounding are all in."""
    miss: Floats | float = 0.0
    """The exact chance that it pulls none of `best`."""


def highest(past: Past, index: Floats, rounding: Floats | float = 0.0) -> Choice:
    """The arm with the highest index, with ties broken at random. `rounding` widens the usual tolerance for ties."""
    top = index.max(axis=-1, keepdims=True)
    tolerance = past.rounding + rounding + TIE * np.abs(np.where(np.isfinite(top), top, 0))
    choice = any_of(past, index >= top - tolerance)

    # A tie owes nothing to rounding if the index is infinite, or if it comes from the same whole numbers.
    rivals = choice.favour.copy(order="C")
    np.put_along_axis(rivals, choice.arm[..., None], False, axis=-1)
    episode, step, rival = np.unravel_index(np.flatnonzero(rivals), past.shape)
    ours, theirs = (episode, step, choice.arm[episode, step]), (episode, step, rival)
    alike = (index[ours] == index[theirs]) & (past.n[ours] == past.n[theirs]) & (past.total[ours] == past.total[theirs])
    exact = np.isinf(index[ours]) | (alike & (past.whole_rewards | (past.n[ours] == 0)))
    choice.unsure[episode[~exact], step[~exact]] = True
    return choice


def unplayed_first(index: Floats, n: Floats) -> Floats:
    """The index, made infinite for the arms with no known reward."""
    return np.where(n == 0, np.inf, index)


def any_of(past: Past, best: Bools) -> Choice:
    """One of these arms, each as likely as the others."""
    counts = best.sum(axis=-1, dtype=np.int16)
    earlier = np.cumsum(counts).reshape(counts.shape) - counts
    picked = earlier + (past.rng.random(counts.shape) * counts).astype(int)
    return Choice(np.flatnonzero(best)[picked] % best.shape[-1], best, np.zeros(counts.shape, bool), best)


def exploring(past: Past, choice: Choice, chance: Floats) -> Choice:
    """With this chance at each step, any arm at random; otherwise `choice`, which is by an index."""
    anywhere = past.rng.integers(past.shape[-1], size=choice.arm.shape)
    explores = past.rng.random(choice.arm.shape) < chance
    miss = chance * (1 - choice.favour.sum(axis=-1, dtype=np.int16) / past.shape[-1])
    return replace(choice, arm=np.where(explores, anywhere, choice.arm), miss=miss)


def by_chances(past: Past, chances: Floats, unsure: Bools | None = None) -> Choice:
    """Each arm with its own probability."""
    below = np.cumsum(chances, axis=-1)[..., :-1] <= past.rng.random((*past.shape[:2], 1))
    unsure = np.zeros(past.shape[:2], bool) if unsure is None else unsure
    best = (chances == chances.max(axis=-1, keepdims=True)) | unsure[..., None]
    return Choice(below.sum(axis=-1), chances, unsure, best, miss=np.sum(chances * ~best, axis=-1))


def highest_draw(past: Past, draws: Floats, centres: Floats, spreads: Floats | None = None) -> Choice:
    """The arm with the highest of these random draws. Give their `spreads` if they can be as small as rounding."""
    unsure = np.zeros(past.shape[:2], bool)
    rounding = past.rounding + TIE * np.abs(centres).max()
    if spreads is not None and (narrow := spreads <= 100 * rounding).any():
        top = np.where(narrow, centres, -np.inf).max(axis=-1, keepdims=True)
        unsure = (narrow & (centres >= top - 2_000 * rounding)).sum(axis=-1) > 1
    return Choice(draws.argmax(axis=-1), centres, unsure)

"""The keys of an environment's entry. Each kind of reward declares what they may hold."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from mabreport.core.experiment import BetaPrior, NormalPrior, Prior, UniformPrior
from mabreport.policies.base import REQUIRED
from mabreport.rewards import KINDS
from mabreport.study import limits
from mabreport.study.schema import LABEL, Section, section
from mabreport.study.values import FilePath, Flag, Line, number, one_or_more, one_or_more_lists, whole

SWEEPABLE = ("arms", "batch", "best", "delay", "df", "drift", "episodes", "gap", "means", "noise", "pooled", "steps")
SMALLEST_SHAPE = 0.05
"""Of a Beta prior. Below it, a draw could round to 0/0."""


def _above_two(df: float) -> float:
    if df <= 2:
        raise ValueError("Give a number above 2, so that rewards have a variance.")
    return df


_EVERY_KIND = {
    "label": LABEL,
    "names": (one_or_more(Line, limits.ARMS) | None, None, "The arms' names. From a log, they pick the arms."),
    "batch": (one_or_more(whole(1, limits.LATENESS)), [1], "Rewards become known once in so many steps."),
    "delay": (one_or_more(whole(0, limits.LATENESS)), [0], "The steps that pass before a reward can become known."),
    "steps": (one_or_more(whole(1, limits.STEPS)) | None, None, "In place of the study's steps."),
    "episodes": (one_or_more(whole(1, limits.EPISODES)) | None, None, "In place of the study's episodes."),
}
_DECLARED = {
    "noise": (one_or_more(number(0)), [1.0], "The scale of the noise that a pull adds to its arm's mean."),
    "stds": (one_or_more(number(0), limits.ARMS) | None, None, "Each arm's own noise."),
    "df": (one_or_more(Annotated[number(2), AfterValidator(_above_two)]), REQUIRED, "The degrees of freedom."),
}
_LOG = {
    "file": (FilePath, REQUIRED, "A CSV file of recorded rewards."),
    "arm": (Line | None, None, "The column that names each row's arm."),
    "reward": (Line | None, None, "The column of rewards, or of successes if there is `trials`."),
    "trials": (Line | None, None, "The column that says how many pulls a row counts."),
    "columns": (one_or_more(Line, limits.ARMS) | None, None, "The arms' columns, if each arm has its own."),
    "pooled": (one_or_more(Flag), [False], "Whether every arm pays the rewards of all, so that the arms are equal."),
}


@cache
def environment_section(kind: str) -> type[Section]:
    """The keys of an entry of this kind. Those that can sweep hold a list of values."""
    rule = (Literal[kind], REQUIRED, "The kind of reward.")
    if KINDS[kind].from_log:
        return section(kind, kind=rule, **_LOG, **_EVERY_KIND)
    mean = number(*KINDS[kind].mean_range)
    fields = {
        "means": (one_or_more_lists(mean, limits.ARMS) | None, None, "Each arm's mean. A list of lists is a sweep."),
        "arms": (one_or_more(whole(1, limits.ARMS)) | None, None, "The number of arms, if `means` is not given."),
        "best": (one_or_more(mean) | None, None, "The mean of arm 0."),
        "gap": (one_or_more(number(0)) | None, None, "How far the other arms' means are below `best`."),
        "prior": (dict[str, Any] | None, None, "The distribution from which each episode draws its means."),
        **{key: _DECLARED[key] for key in KINDS[kind].keys},
    }
    if KINDS[kind].unbounded:
        fields["drift"] = (one_or_more(number(0)), [0.0], "The std of the step that each mean takes after every step.")
    fields["changes"] = (one_or_more(dict[str, Any], limits.CHANGES, empty=True), [], "Later means, with their steps.")
    return section(kind, kind=rule, **fields, **_EVERY_KIND)


@cache
def change_section(kind: str) -> type[Section]:
    """The keys of an item of `changes`."""
    return section(
        f"{kind}_change",
        step=(whole(2, limits.STEPS), REQUIRED, "The first step with the new means."),
        means=(one_or_more(number(*KINDS[kind].mean_range), limits.ARMS), REQUIRED, "Each arm's mean from then on."),
    )


@cache
def prior_sections(kind: str) -> dict[type[Prior], type[Section]]:
    """The keys of each prior whose draws are means that this kind can have."""
    least, largest = KINDS[kind].mean_range
    shape = number(SMALLEST_SHAPE)
    normal = section(
        "normal_prior",
        mean=(number(), 0.0, "The mean of the arms' means."),
        std=(number(0), 1.0, "Their standard deviation."),
    )
    uniform = section(
        f"{kind}_uniform_prior",
        low=(number(min(least, 0), largest), REQUIRED, "The least mean."),
        high=(number(least, largest), REQUIRED, "The largest mean."),
    )
    beta = section(
        "beta_prior",
        alpha=(shape, REQUIRED, "The Beta distribution's first parameter."),
        beta=(shape, REQUIRED, "The Beta distribution's second parameter."),
    )
    bounded: dict[type[Prior], type[Section]] = {UniformPrior: uniform, BetaPrior: beta}
    return {NormalPrior: normal, **bounded} if KINDS[kind].unbounded else bounded

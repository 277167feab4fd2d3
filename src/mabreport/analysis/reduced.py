"""What is known of one agent once its episodes have been reduced."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from mabreport.core.experiment import Json

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Reduced:
    summary: Json
    """The agent's part of results.json, but for its names and its checks."""
    arrays: Arrays
    """
    | Name | Axes |
    |---|---|
    | each of `recording.CURVES`, plain and with `_std`, `_low`, `_high` | step |
    | `estimate` and `pulls`, plain and with the same endings | step, arm |
    | `first_estimate`, `first_pulls`, `first_total`, `first_mean` (of episode 1) | step, arm |
    | `overlaid` (mean reward) | episode, step |
    | `kept`, `batches` | as in `Recording` |
    | `surplus` | arm |
    | `bins_<step>` (edges), `shares_<step>` | bin |
    | with the float16 demonstration: `float16.demonstrate` lists more | |
    """

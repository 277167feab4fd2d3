"""What only the environment and the recorder see of a block of episodes: the true means, and every pull."""

from typing import Any, TypeAlias

from mabreport.lockstep.block import STREAM, record, rows

# Numba's views of the records below.
World: TypeAlias = Any
TrueArms: TypeAlias = Any

TRUE_ARM = record(
    *rows("f8", "mean"),
    *rows("f8", "squares"),  # the sum over its pulls of (reward - mean)², unless rewards are 0 or 1
)

WORLD = record(
    ("luck", STREAM),  # draws the means and the rewards, alike for every agent
    *rows("i8", "arm"),  # the latest pull
    *rows("f8", "mean", "reward"),  # that arm's true mean, and what it paid
    *rows("f8", "best_mean", "worst_mean"),
    *rows("f8", "total", "total_at_half", "total_of_means", "regret", "worst_regret", "best_pulls"),
    *rows("f8", "draw", "spare"),  # scratch
    ("lanes", "i8"),
    ("mark", "i8"),  # how many steps have been recorded
    ("change", "i8"),  # how many sets of given means have been used
)

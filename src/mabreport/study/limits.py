"""The largest study that is accepted. docs/study.md lists these."""

FILE_BYTES = 200_000
TEXT_BYTES = 1_000_000
NESTING = 10
VALUES = 50_000
"""In the study file, with every alias expanded."""

ARMS = 2_000
AGENTS = 500
ENVIRONMENTS = 200
RUNS = 2_000
RUNS_TIMES_ARMS = 200_000
STEPS = 10**9
EPISODES = 10**9
WORK = 10**13
"""Episodes × steps × arms, summed over the runs."""

LATENESS = 10**6
"""Of `batch` and of `delay`, since every reward that is not yet known is held in memory."""
CHANGES = 200
HORIZONS = 50
"""In one environment, with those that published values add."""
PUBLISHED = 1_000

DISTINCT_REWARDS = 1_000_000
"""In one log, summed over its arms."""
TALLY_BYTES = 100_000_000

"""The largest study that is accepted. docs/study.md lists these."""

FILE_BYTES = 200_000
TEXT_BYTES = 1_000_000
NESTING = 10
VALUES = 50_000
"""In the study file, with every alias expanded."""

ARMS = 2_000
AGENTS = 500
AGENTS_TIMES_ARMS = 200_000
STEPS = 10**9
EPISODES = 10**9
WORK = 10**13
"""Agents × episodes × steps × arms."""

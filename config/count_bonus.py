"""Greedy, with a bonus for arms that have had few pulls."""

import numpy as np

from mabreport import best


def choose(episode, rng, bonus):
    return best(episode.estimates + bonus / np.sqrt(episode.pulls + 1), rng)

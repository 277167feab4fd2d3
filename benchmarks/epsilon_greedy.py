"""ε-greedy as a user would write it."""

from mabreport import best


def choose(episode, rng, epsilon):
    if rng.random() < epsilon:
        return rng.integers(len(episode.pulls))
    return best(episode.estimates, rng)

"""A policy of your own. It is ordinary Python: change it, and build again."""

import math
from collections import deque


class Mine:
    """Plays the arm whose latest rewards look best, with a bonus for an arm that has few."""

    def __init__(self, arms, rng, window=50):
        """Called once for each episode. Name any of arms, steps and rng; the study sets the other parameters."""
        self.rng = rng
        self.rewards = [deque(maxlen=window) for _ in range(arms)]

    def choose(self):
        """Return the number of an arm, from 0."""
        scores = [sum(seen) / len(seen) + 1 / math.sqrt(len(seen)) if seen else math.inf for seen in self.rewards]
        top = max(scores)
        leaders = [arm for arm, score in enumerate(scores) if score == top]
        return leaders[self.rng.integers(len(leaders))]

    def update(self, arm, reward):
        """Called when a reward becomes known."""
        self.rewards[arm].append(reward)

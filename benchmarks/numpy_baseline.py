"""Hand-tuned simulators in NumPy, which play all episodes at once and in place.

The general one keeps moments at every step. Those for many arms and for batches keep only the total reward.
"""

import numpy as np
from numpy.typing import NDArray
from workloads import Workload

Floats = NDArray[np.float64]
MANY_ARMS = 100


def final_mean_reward(work: Workload) -> float:
    """Of the last agent, from the quickest simulator for this workload."""
    if work.batch > 1:
        return thompson_in_batches(work)
    if len(work.means) > MANY_ARMS:
        return epsilon_greedy_on_many_arms(work)
    return float(simulate(work)[0][-1, -1, -1])


def epsilon_greedy_on_many_arms(work: Workload) -> float:
    """One `argmax` a step. Each estimate carries a tiny random tag, which settles ties."""
    rng, chances, (epsilon,) = np.random.Generator(np.random.SFC64(1)), np.array(work.means), work.epsilons
    table = rng.uniform(0, 1e-12, (work.episodes, len(chances)))
    estimates, counts, successes = table.ravel(), np.zeros(table.size), np.zeros(table.size)
    rows, uniforms = np.arange(0, table.size, len(chances)), np.empty((3, work.episodes))
    for _ in range(work.steps):
        coin, luck, tag = rng.random(out=uniforms)
        picked = table.argmax(axis=1)
        np.copyto(picked, coin * (len(chances) / epsilon), "unsafe", where=coin < epsilon)
        cells = rows + picked
        count, success = counts.take(cells) + 1, successes.take(cells) + (luck < chances.take(picked))
        counts[cells], successes[cells], estimates[cells] = count, success, success / count + 1e-12 * tag
    return float(successes.sum() / work.agent_steps)


def thompson_in_batches(work: Workload) -> float:
    """The posterior stays the same through a batch, and one binomial draw gives all of an arm's rewards in it."""
    rng, chances = np.random.Generator(np.random.SFC64(1)), np.array(work.means)
    successes, failures = np.zeros((2, work.episodes, len(chances)), int)
    rows = np.arange(0, successes.size, len(chances))
    for _ in range(work.steps // work.batch):
        pulls = np.zeros_like(successes)
        for _ in range(work.batch // 10):  # ten steps' draws stay in the cache
            picked = rng.beta(successes + 1.0, failures + 1.0, (10, *pulls.shape)).argmax(axis=2)
            pulls += np.bincount((picked + rows).ravel(), minlength=pulls.size).reshape(pulls.shape)
        paid = rng.binomial(pulls, chances)
        successes, failures = successes + paid, failures + pulls - paid
    return float(successes.sum() / work.agent_steps)


def one_of_the_marked(marked: NDArray[np.bool_], draws: Floats) -> NDArray[np.intp]:
    """For each column, one of its marked rows at random. Bytes keep it in cache, and `marked` is spent."""
    seen = marked.view(np.int8)
    for above, row in zip(seen, seen[1:], strict=False):  # noqa: RUF007 (several times faster than cumsum)
        np.add(row, above, out=row)
    skipped = (draws * seen[-1]).astype(np.int8)
    return np.add.reduce((seen[:-1] <= skipped).view(np.int8), axis=0, dtype=np.int8).astype(np.intp)


def simulate(work: Workload) -> tuple[Floats, Floats]:
    """By step and agent, the mean and std across episodes of each estimate and, in the last row, of mean reward."""
    rng, chances = np.random.Generator(np.random.SFC64(1)), np.array(work.means)
    arms, columns = len(chances), work.agents * work.episodes
    state = np.zeros((arms + 1, columns))
    estimates, earned, grouped = state[:-1], state[-1], state.reshape(arms + 1, work.agents, work.episodes)
    counts, successes, widths, scores = (np.zeros((arms, columns)) for _ in range(4))
    cells = {"counts": counts.ravel(), "successes": successes.ravel(), "estimates": estimates.ravel()}
    cell_widths, offsets = widths.ravel(), np.arange(columns)
    first, second = (np.empty((work.steps, arms + 1, work.agents)) for _ in range(2))
    epsilon, weights = np.repeat(work.epsilons, work.episodes), np.full(work.episodes, 1 / work.episodes)
    uniforms = np.empty(({"epsilon_greedy": 3, "ucb": 2, "thompson": 1}[work.policy], columns))
    bonuses = np.sqrt(2 * np.log(np.arange(1, work.steps + 1)))

    def epsilon_greedy(step: int) -> NDArray[np.intp]:
        marked = estimates == np.maximum.reduce(estimates)
        return one_of_the_marked(np.logical_or(marked, uniforms[2] < epsilon, out=marked), uniforms[1])

    def ucb(step: int) -> NDArray[np.intp]:
        if step < arms:
            return one_of_the_marked(counts == 0, uniforms[1])
        np.add(np.multiply(widths, bonuses[step], out=scores), estimates, out=scores)
        return one_of_the_marked(scores == np.maximum.reduce(scores), uniforms[1])

    def thompson(step: int) -> NDArray[np.intp]:
        return np.argmax(rng.beta(successes + 1, counts - successes + 1), axis=0)

    choose = {"epsilon_greedy": epsilon_greedy, "ucb": ucb, "thompson": thompson}[work.policy]
    for step in range(work.steps):
        rng.random(out=uniforms)
        picked = choose(step)
        paid = uniforms[0] < chances.take(picked)
        picked *= columns
        picked += offsets
        count, success = cells["counts"].take(picked), cells["successes"].take(picked)
        count += 1
        success += paid
        earned += paid
        cells["counts"][picked], cells["successes"][picked] = count, success
        cells["estimates"][picked] = np.divide(success, count, out=success)
        if choose is ucb:
            cell_widths[picked] = np.reciprocal(np.sqrt(count, out=count), out=count)
        np.matmul(grouped, weights, out=first[step])
        np.vecdot(grouped, grouped, out=second[step])
    stds = np.sqrt((second / work.episodes - first**2).clip(0))
    for moment in (first, stds):
        moment[:, -1] /= np.arange(1, work.steps + 1)[:, None]
    return first, stds

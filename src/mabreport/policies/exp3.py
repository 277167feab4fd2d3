"""Exp3: each arm with probability p = (1 − γ)·w/Σw + γ/K.

A reward r multiplies its arm's w by exp(γr / (Kp)), with the p at which the arm was pulled. The weights are kept as
logs, so that they cannot overflow. From Auer, Cesa-Bianchi, Freund and Schapire, 2002.
"""

from typing import Any

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_in_proportion, weigh_by_softmax
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.plain.choice import Choice, by_chances
from mabreport.policies.plain.past import Floats, Past, softmax


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1 or block.newly_known:
        _score_by_chance(block, arms, state)
    pick_in_proportion(block, arms)
    slot = (block.step - 1) % len(state.past)
    for lane in range(block.lanes):
        state.past[slot, lane].chance = arms[np.uint64(block.arm[lane])].score[lane]


@helper
def _score_by_chance(block: Block, arms: Arms, state: State) -> None:
    gamma = state.params.gamma
    for k in range(len(arms)):
        for lane in range(block.lanes):
            arms[k].score[lane] = state.arms[k].log_weight[lane]
    weigh_by_softmax(block, arms, 1.0)
    for lane in range(block.lanes):
        block.spare[lane], block.weight[lane] = (1.0 - gamma) / block.weight[lane], 1.0
    for k in range(len(arms)):
        for lane in range(block.lanes):
            arms[k].score[lane] = arms[k].score[lane] * block.spare[lane] + gamma / len(arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    slot, rate = (block.known - 1) % len(state.past), state.params.gamma / len(arms)
    for lane in range(block.lanes):
        gain = rate * block.last_reward[lane] / state.past[slot, lane].chance
        last_known(block, state.arms, lane).log_weight[lane] += gain


def longest_wait(experiment: Experiment, params: dict[str, Any]) -> int:
    """The most pulls that can be waiting for their rewards."""
    return min(experiment.environment.batch + experiment.environment.delay, experiment.steps)


def plain(past: Past, gamma: float) -> Choice:
    arms = past.experiment.environment.arms

    def mixed(log_weights: Floats) -> Floats:
        return (1 - gamma) * softmax(log_weights) + gamma / arms

    def chances(past: Past) -> Floats:
        log_weights, pulled_at = past.per_arm(0), np.zeros(past.arms.shape)
        episodes, known_at_pull = np.arange(len(past.arms))[:, None], past.known_at(np.arange(past.arms.shape[1]) + 1)
        first_knowing = np.searchsorted(known_at_pull, np.arange(len(known_at_pull) + 1))

        def update(index: int, pulled: Any, reward: Floats) -> None:
            pulls = slice(first_knowing[index], first_knowing[index + 1])  # those made with the present weights
            pulled_at[:, pulls] = mixed(log_weights)[episodes, past.arms[:, pulls]]
            log_weights[pulled] += gamma * reward / (arms * pulled_at[:, index])

        return mixed(past.follow(log_weights, update))

    return by_chances(past, *past.with_sensitivity(chances))


POLICY = Policy(
    title="Exp3",
    rule="It pulls each of the K arms with probability p = (1 − γ)·w/Σw + γ/K. "
    "A reward r multiplies its arm's weight w by exp(γr / (Kp)).",
    fast=FastForm(choose, observe, per_arm=("log_weight",), per_step=("chance",), remembered_steps=longest_wait),
    plain=plain,
    parameters=(Parameter("gamma", "The share of pulls that are spread evenly.", low=1e-12, high=1, symbol="γ"),),
    needs_unit_rewards=True,
    cost=4,
)

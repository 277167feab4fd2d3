"""Bayes-UCB: the arm whose posterior has the largest quantile at 1 − 1/t, with Thompson sampling's posteriors.

From Kaufmann, Cappé and Garivier, 2012.

On Bernoulli arms the fast form solves for no quantile. An arm reaches a bar if its posterior has 1/t or more above it,
so the form looks for a bar that one arm alone reaches. Each arm keeps its tail above the last bar that it was held to.
That mostly settles the next step too, and a reward moves the tail by a simple recurrence. Bars are log odds.
"""

import math

import numpy as np

from mabreport import rewards
from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.picking import pick_best
from mabreport.lockstep.tails import beta_tail, normal_quantile
from mabreport.policies import thompson
from mabreport.policies.base import FastForm, Policy, State
from mabreport.policies.kl_ucb import narrowed
from mabreport.policies.plain.choice import Choice, highest
from mabreport.policies.plain.past import TIE, Past

RESOLUTION = 1e-11  # bars closer than this tell no arms apart
WIDEST = 1e3  # no quantile has larger log odds
LEAST_TERM = 1e-200  # a term that underflowed could never grow again


@inlined
def _verdicts(own: State, lane: int, bar: float, step: int) -> tuple[bool, bool]:
    """Whether the arm's kept tail shows that it reaches `bar`, and whether it leaves that possible."""
    reaches_own = own.tail[lane] * step >= 1.0
    return reaches_own & (own.bar[lane] >= bar), reaches_own | (own.bar[lane] > bar)


@helper
def _mark_arms_reaching(arms: Arms, state: State, lane: int, bar: float, step: int) -> int:
    """Score the arms that reach `bar`, and count them. Those with the first one's posterior count as one."""
    distinct, wins, losses = 0, -1.0, -1.0
    worked_out, tail, term = (-1.0, -1.0), 0.0, 0.0  # the latest posterior's tail, which the next arm often shares
    for k in range(len(arms)):
        own, its_wins, its_losses = state.arms[k], arms[k].total[lane], arms[k].count[lane] - arms[k].total[lane]
        reaches, possible = _verdicts(own, lane, bar, step)
        if possible and not reaches:
            if worked_out != (its_wins, its_losses):
                worked_out = its_wins, its_losses
                tail, term = beta_tail(state.params.prior_alpha + its_wins, state.params.prior_beta + its_losses, bar)
            own.bar[lane], own.odds[lane] = bar, math.exp(min(max(bar, -600.0), 600.0))
            own.tail[lane], own.term[lane], reaches = tail, max(term, LEAST_TERM), tail * step >= 1.0
        arms[k].score[lane] = reaches
        if reaches and (its_wins != wins or its_losses != losses):
            distinct, wins, losses = distinct + 1, its_wins, its_losses
    return distinct


@helper
def _search(arms: Arms, state: State, lane: int, step: int) -> None:
    """Bisect, with strides that widen from the previous bar, until one posterior is left or the rest are tied."""
    low, high, bar, stride = -WIDEST, WIDEST, state.episode.bar[lane], 1.0 / math.sqrt(step)
    while high - low > RESOLUTION:
        count = _mark_arms_reaching(arms, state, lane, bar, step)
        if count == 1:
            break
        low, high, bar, stride = narrowed(low, high, bar, stride, count > 0)
    else:
        _mark_arms_reaching(arms, state, lane, low, step)
    state.episode.bar[lane] = bar


@helper
def choose_bernoulli(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1:  # every quantile is 0, and no tail is known
        for k in range(len(arms)):
            for lane in range(block.lanes):
                state.arms[k].bar[lane] = math.inf
        pick_best(block, arms)
        return
    sure, open_ = block.draw, block.spare
    for lane in range(block.lanes):
        sure[lane] = open_[lane] = 0.0
    for k in range(len(arms)):
        for lane in range(block.lanes):
            reaches, possible = _verdicts(state.arms[k], lane, state.episode.bar[lane], block.step)
            arms[k].score[lane] = reaches
            sure[lane] += reaches
            open_[lane] += possible
    for lane in range(block.lanes):
        if sure[lane] != 1.0 or open_[lane] != 1.0:
            _search(arms, state, lane, block.step)
    pick_best(block, arms)


@helper
def observe_bernoulli(block: Block, arms: Arms, state: State) -> None:
    """Move the arm's tail, erring low by more than rounding can. It is kept only while it still reaches its bar."""
    for lane in range(block.lanes):
        own, won = last_known(block, state.arms, lane), block.last_reward[lane]
        wins, losses = last_known(block, arms, lane).total[lane], block.last_count[lane]
        losses -= wins
        alpha, beta = state.params.prior_alpha + (wins - won), state.params.prior_beta + (losses - (1.0 - won))
        change = own.term[lane] / (alpha if won else beta)
        tail = own.tail[lane] + (change if won else -change) - 1e-5 * change
        chance = (own.odds[lane] if won else 1.0) / (1.0 + own.odds[lane])
        own.term[lane] = max(change * chance * (alpha + beta), LEAST_TERM)
        kept = (tail * block.step >= 1.0) & (own.bar[lane] < math.inf)
        own.tail[lane], own.bar[lane] = (tail, own.bar[lane]) if kept else (0.0, math.inf)


@helper
def choose_gaussian(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1:  # every arm has the prior, and so the same score
        for k in range(len(arms)):
            for lane in range(block.lanes):
                state.arms[k].centre[lane], state.arms[k].spread[lane] = state.params.prior_mean, state.params.prior_std
    else:
        z = state.episode.z[0] = normal_quantile(1.0 / block.step, state.episode.z[0])
        for k in range(len(arms)):
            for lane in range(block.lanes):
                arms[k].score[lane] = state.arms[k].centre[lane] + z * state.arms[k].spread[lane]
    pick_best(block, arms)


FORMS = {
    "bernoulli": FastForm(choose_bernoulli, observe_bernoulli, ("bar",), per_arm=("bar", "odds", "tail", "term")),
    "gaussian": FastForm(choose_gaussian, thompson.observe_gaussian, ("z",), per_arm=("centre", "spread")),
}


def plain(past: Past, **prior: float) -> Choice:
    from scipy import special

    if rewards.of(past.experiment.environment).model == "gaussian":
        centre, spread = thompson.normal_posterior(past, **prior)
        rounding = TIE * (np.abs(centre) + spread).max(axis=-1, keepdims=True) + TIE * abs(prior["prior_mean"])
        return highest(past, centre - spread * special.ndtri(1 / past.t), rounding)
    wins, losses = prior["prior_alpha"] + past.total, prior["prior_beta"] + (past.n - past.total)
    # Quantiles are slow, and many arms share one.
    distinct, where = np.unique(past.t + 1j * (past.n * 2**20 + past.total), return_index=True, return_inverse=True)[1:]
    a, b, t = (np.broadcast_to(values, past.shape).ravel()[distinct] for values in (wins, losses, past.t))
    return highest(past, special.betainccinv(a, b, 1 / t)[where].reshape(past.shape), rounding=1e-9)


POLICY = Policy(
    title="Bayes-UCB",
    rule="It pulls the arm whose posterior has the largest quantile at 1 − 1/t, where t is the step.",
    fast=lambda environment: FORMS[rewards.of(environment).model],
    plain=plain,
    plain_cost=4,
    parameters=thompson.PRIORS,
    models=("bernoulli", "gaussian"),
    cost=8,
)

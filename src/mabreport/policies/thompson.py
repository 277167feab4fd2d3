"""Thompson sampling: the arm with the largest draw from its posterior. With n known rewards that sum to s:

| Rewards | Posterior |
|---|---|
| Bernoulli | Beta(α + s, β + n − s) on the mean |
| Poisson | Gamma(α + s, β + n) on the mean, by shape and rate |
| Exponential | Gamma(α + n, β + s) on the rate |
| Gaussian, with known noise σ | normal, with precision 1/prior_std² + n/σ² |
"""

import math

import numpy as np

from mabreport import rewards
from mabreport.lockstep.block import Arms, Block, Row, last_known
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import Pack, packs, where
from mabreport.lockstep.picking import pick_best
from mabreport.lockstep.samplers import draw_gammas, draw_normals, gamma_constant
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.plain.choice import Choice, highest_draw
from mabreport.policies.plain.past import Floats, Past
from mabreport.rewards.base import Family


@helper
def observe_bernoulli(block: Block, arms: Arms, state: State) -> None:
    """A success moves α alone, and a failure β. After a batch of rewards, `choose` works out all posteriors instead."""
    if block.newly_known > 1:
        return
    shapes, constants = block.draw, block.spare
    for lane in range(block.lanes):
        shapes[lane] = last_known(block, arms, lane).total[lane]
    for lanes in packs(block.lanes):
        alpha, beta = _beta_posterior(block.last_count[lanes], shapes[lanes], state.params)
        shapes[lanes] = where(block.last_reward[lanes] > 0.0, alpha, beta)
        constants[lanes] = gamma_constant(shapes[lanes])
    for lane in range(block.lanes):
        posterior, won = last_known(block, state.arms, lane), block.last_reward[lane] > 0.0
        (posterior.alpha if won else posterior.beta)[lane] = shapes[lane]
        (posterior.alpha_constant if won else posterior.beta_constant)[lane] = constants[lane]


@inlined
def _beta_posterior(count: Pack, total: Pack, params: State) -> tuple[Pack, Pack]:
    return params.prior_alpha + total, params.prior_beta + (count - total)


@helper
def choose_bernoulli(block: Block, arms: Arms, state: State) -> None:
    stale = block.step == 1 or block.newly_known > 1
    for k in range(len(arms)):
        arm, posterior = arms[k], state.arms[k]
        for lanes in packs(block.lanes if stale else 0):
            alpha, beta = _beta_posterior(arm.count[lanes], arm.total[lanes], state.params)
            posterior.alpha[lanes], posterior.alpha_constant[lanes] = alpha, gamma_constant(alpha)
            posterior.beta[lanes], posterior.beta_constant[lanes] = beta, gamma_constant(beta)
        # The odds X/Y of two gamma variates rank the arms as the beta variate X/(X + Y) does.
        draw_gammas(block.chance, posterior.alpha, posterior.alpha_constant)
        for lanes in packs(block.lanes):
            arm.score[lanes] = block.chance.gamma[lanes]
        draw_gammas(block.chance, posterior.beta, posterior.beta_constant)
        for lanes in packs(block.lanes):
            arm.score[lanes] /= block.chance.gamma[lanes]
    pick_best(block, arms)


@inlined
def _keep_normal_posterior(arm: Arms, posterior: State, lane: int, params: State) -> None:
    count, variance, prior_std = arm.count[lane], arm.noise * arm.noise, params.prior_std
    doubt = variance / (variance + count * prior_std * prior_std) if count else 1.0
    posterior.centre[lane] = doubt * params.prior_mean + (1.0 - doubt) * arm.estimate[lane]
    posterior.spread[lane] = prior_std * math.sqrt(doubt)


@helper
def observe_gaussian(block: Block, arms: Arms, state: State) -> None:
    for lane in range(block.lanes):
        _keep_normal_posterior(last_known(block, arms, lane), last_known(block, state.arms, lane), lane, state.params)


@helper
def choose_gaussian(block: Block, arms: Arms, state: State) -> None:
    for k in range(len(arms)):
        arm, posterior = arms[k], state.arms[k]
        for lane in range(block.lanes if block.step == 1 else 0):
            _keep_normal_posterior(arm, posterior, lane, state.params)
        draw_normals(block.chance)
        for lanes in packs(block.lanes):
            arm.score[lanes] = posterior.centre[lanes] + posterior.spread[lanes] * block.chance.normal[lanes]
    pick_best(block, arms)


@inlined
def _draw_posterior_gammas(block: Block, state: State, evidence: Row) -> None:
    """Fill `block.chance.gamma` with gamma variates of shape `prior_alpha` + evidence."""
    shapes, constants = block.draw, block.spare
    for lane in range(block.lanes):
        shapes[lane] = state.params.prior_alpha + evidence[lane]
        constants[lane] = gamma_constant(shapes[lane])
    draw_gammas(block.chance, shapes, constants)


@helper
def choose_poisson(block: Block, arms: Arms, state: State) -> None:
    for k in range(len(arms)):
        _draw_posterior_gammas(block, state, arms[k].total)
        for lane in range(block.lanes):
            arms[k].score[lane] = block.chance.gamma[lane] / (state.params.prior_beta + arms[k].count[lane])
    pick_best(block, arms)


@helper
def choose_exponential(block: Block, arms: Arms, state: State) -> None:
    for k in range(len(arms)):
        _draw_posterior_gammas(block, state, arms[k].count)
        for lane in range(block.lanes):  # the lowest rate has the highest mean
            arms[k].score[lane] = -block.chance.gamma[lane] / (state.params.prior_beta + arms[k].total[lane])
    pick_best(block, arms)


FORMS = {
    "bernoulli": FastForm(
        choose_bernoulli, observe_bernoulli, per_arm=("alpha", "alpha_constant", "beta", "beta_constant")
    ),
    "gaussian": FastForm(choose_gaussian, observe_gaussian, per_arm=("centre", "spread")),
    "poisson": FastForm(choose_poisson),
    "exponential": FastForm(choose_exponential),
}


def plain(past: Past, **prior: float) -> Choice:
    model, n, total = rewards.of(past.experiment.environment).model, past.n, past.total
    if model == "gaussian":
        centre, spread = normal_posterior(past, **prior)
        return highest_draw(past, past.rng.normal(centre, spread), centre, spread)
    alpha, beta, gamma = prior["prior_alpha"], prior["prior_beta"], past.rng.standard_gamma
    if model == "bernoulli":  # as odds, since Beta draws themselves can round to 1 and tie
        wins, losses = alpha + total, beta + (n - total)
        return highest_draw(past, gamma(wins) / gamma(losses), wins / losses)
    if model == "poisson":
        return highest_draw(past, gamma(alpha + total) / (beta + n), (alpha + total) / (beta + n))
    return highest_draw(past, (beta + total) / gamma(alpha + n), (beta + total) / (alpha + n))


def normal_posterior(past: Past, prior_mean: float, prior_std: float) -> tuple[Floats, Floats]:
    """Its mean and its std, for a plain definition."""
    noise = np.maximum(rewards.of(past.experiment.environment).assumed_noises, 1e-100)
    precision = 1 / prior_std**2 + past.n / noise**2
    return (prior_mean / prior_std**2 + past.total / noise**2) / precision, 1 / np.sqrt(precision)


_BETA_OR_GAMMA: tuple[Family, ...] = ("bernoulli", "poisson", "exponential")
PRIORS = (
    Parameter("prior_alpha", "The Beta prior's α, or the Gamma prior's shape.", 1.0, low=0.05, models=_BETA_OR_GAMMA),
    Parameter("prior_beta", "The Beta prior's β, or the Gamma prior's rate.", 1.0, low=0.05, models=_BETA_OR_GAMMA),
    Parameter(
        "prior_mean",
        "The mean of the normal prior.",
        0.0,
        models=("gaussian",),
        default_for=lambda facts: facts.assumed_prior.mean,
    ),
    Parameter(
        "prior_std",
        "The standard deviation of the normal prior.",
        1.0,
        low=1e-12,
        models=("gaussian",),
        default_for=lambda facts: facts.assumed_prior.std,
    ),
)


POLICY = Policy(
    title="Thompson sampling",
    rule="It draws a mean for each arm from its posterior, and pulls the arm with the largest draw.",
    fast=lambda environment: FORMS[rewards.of(environment).model],
    plain=plain,
    parameters=PRIORS,
    models=("bernoulli", "gaussian", "poisson", "exponential"),
    cost=12,
)

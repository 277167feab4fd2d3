import math

from mabreport import rewards
from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.picking import pick_best
from mabreport.lockstep.samplers import draw_gammas, draw_normals, gamma_constant
from mabreport.policies.base import FastForm, Parameter, Policy, State


@inlined
def _keep_beta_posterior(arm: Arms, posterior: State, lane: int, params: State) -> None:
    alpha = params.prior_alpha + arm.total[lane]
    beta = params.prior_beta + (arm.count[lane] - arm.total[lane])
    posterior.alpha[lane], posterior.alpha_constant[lane] = alpha, gamma_constant(alpha)
    posterior.beta[lane], posterior.beta_constant[lane] = beta, gamma_constant(beta)


@helper
def observe_bernoulli(block: Block, arms: Arms, state: State) -> None:
    for lane in range(block.lanes):
        _keep_beta_posterior(last_known(block, arms, lane), last_known(block, state.arms, lane), lane, state.params)


@helper
def choose_bernoulli(block: Block, arms: Arms, state: State) -> None:
    for k in range(len(arms)):
        arm, posterior = arms[k], state.arms[k]
        for lane in range(block.lanes if block.step == 1 else 0):
            _keep_beta_posterior(arm, posterior, lane, state.params)
        # The odds X/Y of two gamma variates rank the arms as the beta variate X/(X + Y) does.
        draw_gammas(block.chance, posterior.alpha, posterior.alpha_constant)
        for lane in range(block.lanes):
            arm.score[lane] = block.chance.gamma[lane]
        draw_gammas(block.chance, posterior.beta, posterior.beta_constant)
        for lane in range(block.lanes):
            arm.score[lane] /= block.chance.gamma[lane]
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
        for lane in range(block.lanes):
            arm.score[lane] = posterior.centre[lane] + posterior.spread[lane] * block.chance.normal[lane]
    pick_best(block, arms)


FORMS = {
    "bernoulli": FastForm(
        choose_bernoulli, observe_bernoulli, per_arm=("alpha", "alpha_constant", "beta", "beta_constant")
    ),
    "gaussian": FastForm(choose_gaussian, observe_gaussian, per_arm=("centre", "spread")),
}


POLICY = Policy(
    title="Thompson sampling",
    rule="It draws a mean for each arm from its posterior, and pulls the arm with the largest draw.",
    fast=lambda environment: FORMS[rewards.of(environment).model],
    parameters=(
        Parameter("prior_alpha", "The Beta prior's first parameter.", 1.0, low=0.05, model="bernoulli"),
        Parameter("prior_beta", "The Beta prior's second parameter.", 1.0, low=0.05, model="bernoulli"),
        Parameter(
            "prior_mean",
            "The mean of the normal prior.",
            0.0,
            model="gaussian",
            default_for=lambda facts: facts.assumed_prior.mean,
        ),
        Parameter(
            "prior_std",
            "The standard deviation of the normal prior.",
            1.0,
            low=1e-12,
            model="gaussian",
            default_for=lambda facts: facts.assumed_prior.std,
        ),
    ),
    models=("bernoulli", "gaussian"),
    cost=12,
)

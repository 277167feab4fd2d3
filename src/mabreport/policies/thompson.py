import math

from mabreport.lockstep.block import Arms, Block, pulled
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.picking import pick_best
from mabreport.lockstep.samplers import draw_gammas, draw_normals, gamma_constant
from mabreport.policies.base import Parameter, Policy

ALPHA, ALPHA_CONSTANT, BETA, BETA_CONSTANT = range(4)  # kept for Bernoulli arms
CENTRE, SPREAD = range(2)  # kept for Gaussian arms


@inlined
def _update(block: Block, arm: Arms, lane: int, first: float, second: float) -> None:
    """Keep the arm's posterior, given the two parameters of the prior."""
    pulls, total = arm.pulls[lane], arm.total[lane]
    if block.bernoulli:
        alpha, beta = first + total, second + (pulls - total)
        arm.kept[ALPHA, lane], arm.kept[ALPHA_CONSTANT, lane] = alpha, gamma_constant(alpha)
        arm.kept[BETA, lane], arm.kept[BETA_CONSTANT, lane] = beta, gamma_constant(beta)
    else:
        noise = block.noise * block.noise
        doubt = noise / (noise + pulls * second * second) if pulls else 1.0
        arm.kept[CENTRE, lane] = doubt * first + (1.0 - doubt) * arm.estimate[lane]
        arm.kept[SPREAD, lane] = second * math.sqrt(doubt)


@helper
def choose(block: Block, arms: Arms, alpha: float, beta: float, prior_mean: float, prior_std: float) -> None:
    first, second = (alpha, beta) if block.bernoulli else (prior_mean, prior_std)
    for lane in range(block.lanes):
        if block.step > 1:
            _update(block, pulled(block, arms, lane), lane, first, second)
        else:
            for k in range(len(arms)):
                _update(block, arms[k], lane, first, second)
    for k in range(len(arms)):
        arm = arms[k]
        if block.bernoulli:
            # The odds X/Y of two gamma variates rank the arms as the beta variate X/(X + Y) does.
            draw_gammas(block, arm.kept[ALPHA], arm.kept[ALPHA_CONSTANT])
            for lane in range(block.lanes):
                arm.score[lane] = block.variate[lane]
            draw_gammas(block, arm.kept[BETA], arm.kept[BETA_CONSTANT])
            for lane in range(block.lanes):
                arm.score[lane] /= block.variate[lane]
        else:
            draw_normals(block, block.chance)
            for lane in range(block.lanes):
                arm.score[lane] = arm.kept[CENTRE, lane] + arm.kept[SPREAD, lane] * block.draw[lane]
    pick_best(block, arms)


POLICY = Policy(
    title="Thompson sampling",
    rule="It draws a mean for each arm from its posterior, and pulls the arm with the largest draw.",
    choose=choose,
    parameters=(
        Parameter("prior_alpha", "The Beta prior's first parameter.", 1.0, low=0.05, arms="bernoulli"),
        Parameter("prior_beta", "The Beta prior's second parameter.", 1.0, low=0.05, arms="bernoulli"),
        Parameter("prior_mean", "The mean of the normal prior.", 0.0, arms="gaussian"),
        Parameter("prior_std", "The standard deviation of the normal prior.", 1.0, low=1e-12, arms="gaussian"),
    ),
    cost=12,
)

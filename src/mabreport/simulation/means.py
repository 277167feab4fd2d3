"""How true means are drawn and how they drift. Each function is a stage that the kernel may be given."""

from collections.abc import Callable

from mabreport.core.experiment import BetaPrior, NormalPrior, UniformPrior
from mabreport.lockstep.samplers import draw_gammas, draw_normals, gamma_constant
from mabreport.lockstep.streams import uniform
from mabreport.lockstep.world import TrueArms, World


def add_normal(world: World, truth: TrueArms, mean: float, std: float) -> None:
    """From means of zero this draws a normal prior. With a `mean` of zero it is a step of drift."""
    for k in range(len(truth)):
        draw_normals(world.luck)
        for lane in range(world.lanes):
            truth[k].mean[lane] += mean + std * world.luck.normal[lane]


def draw_uniform(world: World, truth: TrueArms, low: float, high: float) -> None:
    for k in range(len(truth)):
        for lane in range(world.lanes):
            truth[k].mean[lane] = low + (high - low) * uniform(world.luck, lane)


def draw_beta(world: World, truth: TrueArms, alpha: float, beta: float) -> None:
    """X/(X + Y) of two gamma variates."""
    shapes, constants = world.draw, world.spare
    for k in range(len(truth)):
        for second, shape in enumerate((alpha, beta)):
            for lane in range(world.lanes):
                shapes[lane], constants[lane] = shape, gamma_constant(shape)
            draw_gammas(world.luck, shapes, constants)
            for lane in range(world.lanes):
                x, y = truth[k].mean[lane], world.luck.gamma[lane]
                truth[k].mean[lane] = x / (x + y) if second else y


PRIORS: dict[type, Callable[..., None]] = {NormalPrior: add_normal, UniformPrior: draw_uniform, BetaPrior: draw_beta}
"""Each takes the two fields of its prior."""

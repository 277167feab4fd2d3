"""Draws the figures across agents."""

from mabreport.figures.drawing import draw
from mabreport.figures.field import Field
from mabreport.figures.overview import overview_figures
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    field = Field(plan.study, products.reduced_inputs(plan, job), products.comparison_input(plan, job))
    store.save(job.output, draw(overview_figures(field), plan.study.settings["pdf"]))


if __name__ == "__main__":
    run(main)

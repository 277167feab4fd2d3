"""Draws one agent's figures, and writes out its curves."""

from mabreport.figures.agent import agent_figures
from mabreport.figures.drawing import draw
from mabreport.results import agent_files
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    study, (reduced,) = plan.study, products.reduced_inputs(plan, job)
    print(study.entrants[job.agent].label)
    figures = draw(agent_figures(study.experiment, reduced.arrays), study.settings["pdf"])
    store.save(job.output, figures | agent_files(study.experiment, reduced))


if __name__ == "__main__":
    run(main)

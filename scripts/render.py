"""Assembles the report, and brings the results folder up to date."""

from mabreport.workflow import products
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.publishing import publish
from mabreport.workflow.receipt import Receipt


def main(plan: Plan, job: Job) -> None:
    rendered = products.rendered(plan)
    digests = publish(plan.folder, rendered.files, plan.store)
    Receipt(digests, rendered.verdicts, rendered.failures, rendered.notes).write(plan)

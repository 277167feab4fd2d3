"""Assembles the report, and brings the results folder up to date."""

from dataclasses import asdict

from mabreport.workflow import products, store
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.publishing import publish


def main(plan: Plan, job: Job) -> None:
    rendered = products.rendered(plan)
    digests = publish(plan.folder, rendered.files, plan.store)
    receipt = products.Receipt(digests, rendered.verdicts, rendered.failures, rendered.notes)
    store.save(plan.output(job), {"receipt": asdict(receipt)})

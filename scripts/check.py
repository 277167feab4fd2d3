"""Fails if a check or a claim has. It is a rule of its own so that the report is kept."""

from mabreport.core.errors import MabreportError
from mabreport.workflow import store
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.receipt import Receipt


def main(plan: Plan, job: Job) -> None:
    receipt = Receipt.read(plan)
    print(receipt.verdicts)
    if receipt.failures:
        raise MabreportError("\n".join(receipt.failures))
    store.save(plan.output(job), {})

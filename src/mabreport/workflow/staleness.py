"""What is out of date although its name is right: damaged intermediates, and results that differ from their receipt."""

from mabreport.workflow import publishing, store
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.receipt import Receipt


def up_to_date(plan: Plan) -> bool:
    """Whether the results folder holds exactly what this plan renders."""
    return store.intact(plan.output(plan.render)) and publishing.holds(plan.folder, Receipt.read(plan).files)


def unfinished(plan: Plan, thorough: bool) -> list[Job]:
    """The jobs that must run for the results to be up to date. Each stored file that they will read is checked.

    `thorough` checks what `render` reads even if it need not run.
    """
    current = up_to_date(plan)
    if current and not thorough:
        return []
    jobs, seen = [plan.render], set[str]()
    for job in jobs:  # the list grows as the search goes upstream
        unseen = [plan.jobs[key] for key in dict.fromkeys(job.needs) if key not in seen]
        seen.update(job.needs)
        jobs += [needed for needed in unseen if not store.intact(plan.output(needed))]
    return [] if current and jobs == [plan.render] else jobs


def damaged(plan: Plan) -> list[Job]:
    """Every job whose output exists but is not intact. Any of them may be read when reruns are forced."""
    return [job for job in plan.jobs.values() if plan.output(job).exists() and not store.intact(plan.output(job))]

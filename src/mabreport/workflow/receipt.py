"""What `render` leaves in the store, so that a later command can tell whether the results are as it wrote them."""

import json
from dataclasses import asdict, dataclass

from mabreport.workflow import store
from mabreport.workflow.plan import Plan


@dataclass(frozen=True)
class Receipt:
    files: dict[str, str]
    """The SHA-256 of each file that was published."""
    verdicts: str
    failures: list[str]
    notes: list[str]

    @staticmethod
    def read(plan: Plan) -> "Receipt":
        """The plan's `render` job must have run."""
        return Receipt(**json.loads(store.Files(plan.output(plan.render))["receipt"]))

    def write(self, plan: Plan) -> None:
        store.save(plan.output(plan.render), {"receipt": asdict(self)})

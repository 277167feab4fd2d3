"""The bundled studies, at full size."""

import pytest
from helpers import ROOT

from mabreport import evaluate

OTHERS = sorted({path.stem for path in (ROOT / "config").glob("*.yaml")} - {"egreedy"})


@pytest.mark.parametrize("name", OTHERS)
def test_its_checks_and_claims_hold_and_every_built_in_policy_is_checked(name):
    results = evaluate(ROOT / f"config/{name}.yaml")
    assert results.holds
    for run in results.summary["agents"]:
        passed = {check["subject"] for check in run["checks"] if check["verdict"] == "pass"}
        assert passed >= ({"environment"} if run["policy"].endswith(".py") else {"environment", "policy"})

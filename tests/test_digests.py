"""Released studies keep their simulated data. The fixture was recorded with release 0.1.0, and is never updated."""

import json

import pytest
from helpers import ROOT

from mabreport import evaluate
from mabreport.simulation.shards import shards
from mabreport.study.load import load_study

FIXTURES = ROOT / "tests/fixtures"
RELEASED = json.loads((FIXTURES / "digests.json").read_bytes())
pytestmark = pytest.mark.xdist_group("policies")


@pytest.mark.parametrize("name", RELEASED["digests"])
def test_ids_and_digests_are_those_of_the_first_release(name, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    case = RELEASED["digests"][name]
    assert {run["id"]: run["digest"][:16] for run in evaluate(case["study"]).summary["agents"]} == case["digests"]


@pytest.mark.parametrize("case", RELEASED["shards"])
def test_shards_are_those_of_the_first_release(case, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    assert [len(shards(run.experiment, run.agent)) for run in load_study(case["study"]).runs] == case["shards"]

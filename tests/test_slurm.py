"""A sharded study on a real Slurm. Opt in with `pytest -m slurm`; docs/scale.md says what it needs."""

import subprocess
from pathlib import Path

import pytest
from helpers import command, contents, mabreport, save, study

pytestmark = pytest.mark.slurm
NAMESPACES = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]


def test_slurm_gives_the_same_results_as_a_local_run(tmp_path):
    path = save(tmp_path, study(steps=10_000, episodes=120_000))
    for name in ("local", "cluster"):
        (tmp_path / name).mkdir()
    mabreport(tmp_path / "local", "run", path)
    run = command("mabreport", "run", path, "--slurm", "--slurm-status-command", "squeue")
    script = Path(__file__).with_name("private_slurm.sh")
    done = subprocess.run(
        [*NAMESPACES, "sh", script, *run],
        cwd=tmp_path / "cluster",
        capture_output=True,
        text=True,
        timeout=400,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("JobState=COMPLETED") == 3  # the shards, and no light rule
    assert contents(tmp_path / "cluster/results") == contents(tmp_path / "local/results")

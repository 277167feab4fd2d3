"""A sharded study on a real Slurm. Opt in with `pytest -m slurm`; docs/scale.md says what it needs."""

import subprocess
from pathlib import Path

import pytest
from builds import READS_ITS_ARM
from helpers import ROOT, command, contents, greedy, mabreport, save, study

NAMESPACES = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
IMPATIENT = ["--slurm-init-seconds-before-status-checks", "3", "--slurm-status-command", "squeue"]


def test_the_profile_polls_no_faster_than_the_plugin_would():
    from snakemake.cli import parse_args

    ours, usual = (parse_args(options)[1] for options in (["--profile", str(ROOT / "profiles/slurm")], []))
    assert ours.executor == "slurm"
    assert ours.slurm_init_seconds_before_status_checks == usual.slurm_init_seconds_before_status_checks
    assert ours.seconds_between_status_checks == usual.seconds_between_status_checks


@pytest.mark.slurm
def test_slurm_gives_the_same_results_as_a_local_run(tmp_path):
    (tmp_path / "log.csv").write_text("variant,paid\nA,0\nA,2.5\nB,1\nB,3\nB,0\n")
    (tmp_path / "p.py").write_text(READS_ITS_ARM)
    (tmp_path / "arm.txt").write_text("1")
    logged = {"kind": "data", "file": "log.csv", "arm": "variant", "reward": "paid"}
    path = save(tmp_path, study(greedy(0.3), {"policy": "p.py:P"}, environment=logged, steps=1000, episodes=500))
    for name in ("local", "cluster"):
        (tmp_path / name).mkdir()
    assert "p.py:P is interpreted" in mabreport(tmp_path / "local", "run", path)
    run = command("mabreport", "run", path, "--slurm", *IMPATIENT)
    script = Path(__file__).with_name("private_slurm.sh")
    options = {"capture_output": True, "text": True, "timeout": 400}
    done = subprocess.run([*NAMESPACES, "sh", script, *run], cwd=tmp_path / "cluster", check=False, **options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("JobState=COMPLETED") == 3  # one shard and two, and no light rule
    assert contents(tmp_path / "cluster/results") == contents(tmp_path / "local/results")

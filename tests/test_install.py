"""The wheel, and starting a folder of one's own."""

import subprocess
import sys
import sysconfig
import venv

import pytest
from helpers import ROOT, contents, execute, jobs_in

from mabreport import MabreportError
from mabreport.starter import start
from mabreport.study.load import load_study


def test_the_wheel_builds_a_report_in_any_folder(tmp_path):
    """The new environment has the wheel's mabreport, and borrows the other packages from this one."""
    execute(ROOT, "build", "--wheel", "--no-isolation", "--outdir", tmp_path)
    venv.create(environment := tmp_path / "my venv")
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (folder := tmp_path / "my études").mkdir()

    def run(program, *arguments):
        bare = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
        done = subprocess.run(
            [environment / "bin" / program, *arguments], cwd=folder, env=bare, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        return (done.stdout + done.stderr).decode()

    assert "my venv" in run("python", "-c", "from mabreport import bundle; print(bundle.ROOT)")
    run("mabreport", "init", ".")
    assert run("mabreport", "run").endswith("Report: results/study/report.html\n")
    (folder / "discussion.md").write_text("My own words.")
    assert jobs_in(run("python", "-m", "snakemake", "--cores", "4")).keys() >= {"render"}
    assert b"My own words." in (folder / "results/study/report.html").read_bytes()


@pytest.mark.parametrize("example", [path.stem for path in sorted((ROOT / "config").glob("*.yaml"))])
def test_init_copies_a_bundled_study_whole(tmp_path, example):
    start(tmp_path, example)
    copy, original = load_study(tmp_path / "study.yaml"), load_study(ROOT / f"config/{example}.yaml")
    assert (copy.experiment, copy.runs) == (original.experiment, original.runs)
    assert copy.text


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "discussion.md").write_text("mine")
    with pytest.raises(MabreportError, match="Nothing was written"):
        start(tmp_path, None)
    assert contents(tmp_path) == {"discussion.md": b"mine"}

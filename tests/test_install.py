"""The wheel, and starting a folder of one's own."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from builds import jobs_in
from helpers import ROOT, contents, execute

from mabreport import MabreportError
from mabreport.starter import start
from mabreport.study.load import load_study


def test_the_wheel_builds_a_report_in_any_folder_even_if_it_and_the_home_are_read_only(tmp_path):
    """The new environment has the wheel's mabreport, and borrows the other packages from this one."""
    execute(ROOT, "build", "--wheel", "--no-isolation", "--outdir", tmp_path)
    venv.create(environment := tmp_path / "my venv")
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (folder := tmp_path / "my études").mkdir()
    # Permissions do not hold for root, but nobody can make a folder where a file is.
    for cache in list(environment.glob("lib/*/site-packages/mabreport/**/__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    (no_home := tmp_path / "home").touch()

    def run(program, *arguments, home=no_home):
        bare = {"PATH": "/usr/bin:/bin", "HOME": str(home)}
        done = subprocess.run(
            [environment / "bin" / program, *arguments], cwd=folder, env=bare, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        return (done.stdout + done.stderr).decode()

    assert "my venv" in run("python", "-c", "from mabreport import bundle; print(bundle.ROOT)")
    run("mabreport", "init", ".")
    assert run("mabreport", "run").endswith("Report: results/study/report.html\n")
    (folder / "discussion.md").write_text("My own words.")
    assert jobs_in(run("python", "-m", "snakemake", "--cores", "4", home=tmp_path)) == {"render": 1, "check": 1}
    assert b"My own words." in (folder / "results/study/report.html").read_bytes()


@pytest.mark.parametrize("example", [path.stem for path in sorted((ROOT / "config").glob("*.yaml"))])
def test_init_copies_a_bundled_study_whole(tmp_path, example):
    start(tmp_path, example)
    copy, original = load_study(tmp_path / "study.yaml"), load_study(ROOT / f"config/{example}.yaml")
    assert (copy.environments, copy.runs) == (original.environments, original.runs)
    assert copy.text


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "discussion.md").write_text("mine")
    with pytest.raises(MabreportError, match="Nothing was written"):
        start(tmp_path, None)
    assert contents(tmp_path) == {"discussion.md": b"mine"}

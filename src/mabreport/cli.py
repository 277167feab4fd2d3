"""The `mabreport` command. Each subcommand imports what it needs, so that all start quickly."""

import io
import os
import re
import sys
from collections.abc import Iterable
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, TextIO

import typer

import mabreport
from mabreport import bundle
from mabreport.core.errors import MabreportError, StudyError
from mabreport.workflow import launch

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Snapshot = Annotated[Path, typer.Argument(metavar="PATH", help="A snapshot's folder or zip.")]
CitedId = Annotated[str | None, typer.Option("--id", help="The id in the citation, which the content must have.")]
Run = Annotated[Path, typer.Argument(help="A results folder, or a snapshot's folder or zip.")]


class Form(StrEnum):
    bibtex = "bibtex"
    cff = "cff"
    text = "text"


def _say(lines: Iterable[str], file: TextIO | None = None) -> None:
    """What comes from a stranger's snapshot must not be able to steer the terminal."""
    for line in lines:
        print(
            "".join(ascii(c)[1:-1] if c < " " or "\x7f" <= c < "\xa0" or "\ud800" <= c < "\ue000" else c for c in line),
            file=file,
        )


def _study(given: Path | None) -> Path:
    if not (study := given or launch.default_study()):
        raise StudyError("There is no study.yaml here.\n  Name a study file, or start one with `mabreport init DIR`.")
    return study


def _version(wanted: bool) -> None:
    if wanted:
        print(f"mabreport {mabreport.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Turn a bandit study into a report that is checked against theory, and can be frozen and cited."""
    os.environ.update(launch.cache_variables())


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="It is made if need be.")] = Path(),
    example: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="A bundled study, such as classics, auer or ab_test.")
    ] = None,
    policy: Annotated[bool, typer.Option("--policy", help="Start a policy of your own too.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="LOG.csv", help="Take the arms from this log.")] = None,
    arm: Annotated[str | None, typer.Option(metavar="COLUMN", help="The log's column that names the arm.")] = None,
    reward: Annotated[str | None, typer.Option(metavar="COLUMN", help="Its column of rewards or successes.")] = None,
    trials: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its column of trials, if it has counts.")
    ] = None,
) -> None:
    """Start a study folder, with a commented study and a text. Nothing is overwritten.

    With --data and no columns, list the log's columns.
    """
    from mabreport.starter import start

    written = start(folder, example, policy=policy, data=data, arm=arm, reward=reward, trials=trials)
    _say([*(f"Wrote {path}" for path in written), "In that folder, `mabreport run` builds the report."])


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[STUDY.yaml …] [SNAKEMAKE OPTIONS]")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Rebuild whenever the study or its files are saved.")] = False,
    slurm: Annotated[bool, typer.Option("--slurm", help="Simulate on a Slurm cluster.")] = False,
) -> None:
    """Build results/STUDY/report.html, doing only the work that edits call for.

    The study defaults to study.yaml, and several are built in turn. Other options go to Snakemake, such as
    --cores 2, --dry-run or --config episodes=200. The exit status is 0 only if every check and claim holds.
    """
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise MabreportError("Slurm needs Snakemake's plugin.\n  Run `pip install snakemake-executor-plugin-slurm`.")
    if key := next((word[2:] for word in arguments or [] if re.fullmatch("--(episodes|steps|seed)(=.*)?", word)), None):
        raise MabreportError(f"--{key} is no option.\n  Override a key of the study as in `--config episodes=200`.")
    studies, rest = launch.split_arguments(arguments or [])
    studies, rest = studies or [_study(None)], ["--profile", str(bundle.PROFILES / "slurm"), *rest] if slurm else rest
    if watch:
        from mabreport.workflow import watching

        watching.watch(studies, rest)
    if len(studies) == 1:
        os.execve(sys.executable, launch.command(rest), launch.environment(studies[0]))
    if failed := [str(study) for study in studies if not launch.succeeds(study, rest)]:
        raise MabreportError(f"\nFailed: {', '.join(failed)}. See above.")


@app.command()
def clean(
    everything: Annotated[bool, typer.Option("--all", help="Free those in use too, and the caches.")] = False,
) -> None:
    """Free the intermediate files that no study's latest build uses. Results and snapshots stay."""
    from mabreport.workflow import cleaning

    files, size = cleaning.clean(everything)
    print(f"Freed {size / 1e6:,.1f} MB in {files:,} files.")


@app.command()
def freeze(
    name: Annotated[str, typer.Argument(help="A name not yet used, such as paper-v1.")],
    study: Annotated[Path | None, typer.Option(help="The study file. [default: study.yaml]")] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="For bringing it up to date. [default: all]")] = None,
) -> None:
    """Bring a study up to date, and write it as the citable snapshot frozen/NAME/ and frozen/NAME.zip."""
    from mabreport.snapshot import freezing

    folder, identifier = freezing.freeze(name, _study(study), ["--cores", str(cores or "all")])
    _say([f"Froze snapshot {identifier} as {folder} and {folder}.zip"])


@app.command()
def verify(path: Snapshot, cited_id: CitedId = None) -> None:
    """Check that a snapshot is untouched, and name each changed, missing or added file. Nothing in it is run."""
    from mabreport.snapshot import archive, bag

    about = bag.verify(snapshot := archive.open_archive(path), cited_id, strict=True)
    advice = "as cited" if cited_id else "compare that id with the citation's, or pass it as --id"
    _say([f"OK: all {len(snapshot.openers):,} files are intact. This is snapshot {about['id']}: {advice}."])


@app.command()
def reproduce(
    path: Snapshot,
    cited_id: CitedId = None,
    trust: Annotated[bool, typer.Option("--trust-policies", help="Run the snapshot's own policy files.")] = False,
) -> None:
    """Verify a snapshot, simulate it again, and hold its files to the data.

    The last line says what was not compared.
    """
    from mabreport.snapshot import archive, bag, reproducing

    bag.verify(snapshot := archive.open_archive(path), cited_id)
    agrees, lines = reproducing.reproduce(snapshot, trust)
    _say(lines)
    raise typer.Exit(0 if agrees else 1)


@app.command()
def cite(path: Snapshot, form: Annotated[Form, typer.Option("--format", help="What to print.")] = Form.bibtex) -> None:
    """Verify a snapshot, and print its citation."""
    from mabreport.snapshot import archive, bag

    bag.verify(snapshot := archive.open_archive(path))
    _say(snapshot.read(bag.CITATIONS[form]).decode(errors="replace").removesuffix("\n").split("\n"))


@app.command()
def diff(
    a: Run, b: Run, everything: Annotated[bool, typer.Option("--all", help="List every number that moved.")] = False
) -> None:
    """Say what changed from A to B: in the study, the versions and the numbers, against sampling error."""
    from mabreport.snapshot import differences, opening

    _say(differences.differences(opening.summary_to_compare(a), opening.summary_to_compare(b), everything))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a citation is often sent to a file
    try:
        app(prog_name="mabreport")
    except (MabreportError, OSError) as error:
        _say(str(error).split("\n"), sys.stderr)
        sys.exit(1)

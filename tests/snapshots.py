"""For tests of snapshots: the fixtures of each released format, and forgeries that are consistent in themselves."""

import json
import zipfile
from pathlib import Path

from helpers import contents, parts_of

from mabreport import stages
from mabreport.snapshot import bag, origin
from mabreport.snapshot.archive import open_archive
from mabreport.snapshot.citation import citation
from mabreport.snapshot.reproducing import reproduce
from mabreport.study.writer import frozen_files

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1, FORMAT_2 = FIXTURES / "format-1.zip", FIXTURES / "format-2.zip"
# Release 0.1.0 froze these two. To keep them small, they were bagged again without the code, the report, the
# pictures, and most files of all agents but the last.
SWEEPS_1, POLICIES_1 = FIXTURES / "format-1-sweeps.zip", FIXTURES / "format-1-policies.zip"


def verify(path, cited_id=None):
    return bag.verify(open_archive(path), cited_id, strict=True)


def reproduced(path, trust=False):
    """Whether it reproduces, and all that is said."""
    agrees, lines = reproduce(open_archive(path), trust)
    return agrees, "\n".join(lines)


def unzipped(path, folder):
    zipfile.ZipFile(path).extractall(folder)
    return folder / path.stem


def bagged(source, folder):
    """What `freeze` would make of a study, as far as `reproduce` reads it, without Snakemake."""
    parts, about = parts_of(source), {"format": bag.FORMAT, "id": "1234567890123456", "frozen": "2027-01-04"}
    cited = citation(parts.study.settings, about["id"], about["frozen"])
    folders = {
        bag.RESULTS: stages.render(**vars(parts), citation=cited).files,
        bag.STUDY: frozen_files(parts.study).items(),
        bag.CODE: origin.code_files(),
    }
    files = [(start + name, content) for start in folders for name, content in folders[start]]
    bag.write_bag(folder, [*files, (bag.ABOUT, json.dumps(about).encode())], about["frozen"], about["id"])
    return folder


def forge(snapshot, *edits):
    """The snapshot after these edits to its `data` folder, bagged again under an id of its own."""
    about = verify(snapshot)
    for edit in edits:
        edit(snapshot / "data")
    files = [(f"data/{name}", content) for name, content in contents(snapshot / "data").items() if content is not False]
    bag.write_bag(forged := snapshot.with_name("forged"), files, about["frozen"], about["id"])
    return forged


def edit_summary(change):
    def edit(data):
        summary = json.loads((data / "results/results.json").read_bytes())
        change(summary)
        (data / "results/results.json").write_text(json.dumps(summary))

    return edit


def edit_file(name, old, new):
    def edit(data):
        text = (data / name).read_text("utf-8")
        assert old in text
        (data / name).write_text(text.replace(old, new), "utf-8")

    return edit

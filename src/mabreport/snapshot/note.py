"""The README inside a snapshot."""

import shlex

from mabreport.core.experiment import Json
from mabreport.study.model import Study

_CAUTION = "\nIt runs the author's Python files in `study/`, so read those first."
_NOTE = """\
# mabreport snapshot {id}

    {citation}

Open `results/report.html` in a browser. `results/` also has the numbers and figures, `study/` the study,
`code/` the program that ran it, and `requirements.txt` the version of each package.

Run the commands below in the snapshot's top folder, the one that has `bagit.txt`.

## Is it untouched?

    sha256sum -c --quiet manifest-sha256.txt tagmanifest-sha256.txt

That shows damage. To rule out an edit whose checksums were rewritten too, install mabreport, take the id
from the citation that led you here, and run `mabreport verify . --id ID`.

## Do the numbers come out again?

`mabreport reproduce .{trust}` simulates the study with the mabreport that you have.{caution}

The commands below use the snapshot's own code and versions instead, in a copy. They run that code, so use them
only on a snapshot that you trust. They need Python {python}, and pip must be able to fetch the packages.

    copy=$(mktemp -d) && cp -R data/. "$copy" && cd "$copy"
    python{python} -m venv venv
    venv/bin/python -m pip install --no-deps --requirement requirements.txt
    venv/bin/python -m snakemake --cores 4 --snakefile code/Snakefile --directory study
    diff results/results.json study/results/{folder}/results.json

The last command prints nothing if all is the same. Another release of Python changes one line. The digest in
`results.json`, which stands for all simulated data, must be

    {digest}
"""


def note(about: Json, citation: Json, study: Study) -> str:
    """The README, from the content of snapshot.json and the citation."""
    trust = " --trust-policies" if any(run.agent.code for run in study.runs) else ""
    python = ".".join(about["versions"]["python"].split(".")[:2])
    names = {"folder": shlex.quote(study.settings["name"] or "study"), "trust": trust, "caution": trust and _CAUTION}
    return _NOTE.format(
        **names, id=about["id"], digest=about["digest"], python=python, citation=citation["text"].strip()
    )

"""The README inside a snapshot."""

from mabreport.core.experiment import Json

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

`mabreport reproduce .` simulates the study with the mabreport that you have.

The commands below use the snapshot's own code and versions instead, in a copy. They run that code, so use them
only on a snapshot that you trust. They need Python {python}, and pip must be able to fetch the packages.

    copy=$(mktemp -d) && cp -R data/. "$copy" && cd "$copy"
    python{python} -m venv venv
    venv/bin/python -m pip install --no-deps --requirement requirements.txt
    venv/bin/python -m snakemake --cores 4 --snakefile code/Snakefile --directory study
    diff results/results.json study/results/study/results.json

The last command prints nothing if all is the same. Another release of Python changes one line. The digest in
`results.json`, which stands for all simulated data, must be

    {digest}
"""


def note(about: Json, citation: Json) -> str:
    python = ".".join(about["versions"]["python"].split(".")[:2])
    return _NOTE.format(id=about["id"], digest=about["digest"], python=python, citation=citation["text"].strip())

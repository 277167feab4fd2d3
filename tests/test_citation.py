"""Citations, as other people's tools read them."""

import subprocess

import bibtexparser
import pytest
from bibtexparser import middlewares
from helpers import program, study
from hypothesis import given
from hypothesis import strategies as st
from pylatexenc.latex2text import LatexNodes2Text
from ruamel.yaml import YAML

from mabreport.snapshot.citation import citation
from mabreport.study.load import load_study

AUTHORS = [
    "Zoë van der Müller",
    "Éxample, José",
    "山田 太郎",
    "Bandits and Friends, Inc.",
    {"family": "No", "given": "On", "orcid": "0000-0000-0000-0000", "affiliation": "R&D"},
    {"name": "Example Works"},
]
TITLE = "ε-greedy & friends: 100% of step_size"


def cited(**settings):
    return citation(
        load_study(study(**{"authors": AUTHORS, "title": TITLE} | settings)).settings, "1234e567", "2027-01-04"
    )


def entry(bibtex):
    library = bibtexparser.parse_string(
        bibtex, append_middleware=[middlewares.SeparateCoAuthors(), middlewares.SplitNameParts()]
    )
    assert not library.failed_blocks
    return library.entries[0]


def test_bibtex_keeps_names_and_titles():
    parsed, decode = entry(cited()["bibtex"]), LatexNodes2Text().latex_to_text
    families = [decode(" ".join(name.von + name.last)) for name in parsed["author"]]
    assert families == ["van der Müller", "Éxample", "山田 太郎", "Bandits and Friends, Inc.", "No", "Example Works"]
    assert decode(parsed["title"]) == TITLE


@given(st.text('ab {}\\%@,"#$~^', min_size=1).filter(str.strip))
def test_no_title_or_name_breaks_out_of_its_field(text):
    forms = cited(title=text, authors=[text])
    parsed = entry(forms["bibtex"])
    assert (list(parsed.fields_dict), len(parsed["author"])) == (["author", "title", "year", "date", "howpublished"], 1)
    assert YAML(typ="safe").load(forms["cff"])["title"] == " ".join(text.split())


def test_no_licence_or_doi_is_made_up():
    assert not [form for form in cited().values() if "doi" in str(form).lower() or "licen" in str(form).lower()]
    given = cited(doi="https://doi.org/10.0000/example_1", license="CC BY 4.0", date="2020-02-03")
    assert all(
        "10.0000/example_1" in str(given[form]) and "2020" in str(given[form])
        for form in ("text", "bibtex", "cff", "tags")
    )
    assert 'license: "CC-BY-4.0"' in given["cff"]


@pytest.mark.parametrize("licence", ["cc-by-4.0", "All rights reserved", "CDLA-Permissive-2.0"])
def test_the_cff_schema_accepts_it(tmp_path, licence):
    (tmp_path / "CITATION.cff").write_text(cited(license=licence, doi="10.0000/example")["cff"], "utf-8")
    assert "valid according to schema version 1.2.0" in subprocess.check_output(
        [program("cffconvert"), "--validate"], cwd=tmp_path, text=True
    )


@pytest.mark.parametrize("licence", ["CDLA-Permissive-2.0", "CC-BY-3.0-IGO", "DL-DE-BY-2.0", "MIT OR Apache-2.0"])
def test_a_licence_that_cff_does_not_list_stands_in_its_message(licence):
    cff = YAML(typ="safe").load(cited(license=licence)["cff"])
    assert "license" not in cff
    assert cff["message"].endswith(licence)


def test_the_tags_make_it_a_report_for_zotero():
    tags = dict(cited()["tags"])
    assert tags["citation_technical_report_institution"] == "mabreport snapshot"
    assert tags["citation_technical_report_number"] == "1234e567"

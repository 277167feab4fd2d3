"""Renders an author's text without simulating anything, for the tests of its Markdown."""

import html
import re
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from mabreport.report.text import Text
from mabreport.study.files import NamedFiles
from mabreport.study.reader import Document
from mabreport.study.text import read_text

SAMPLES = Path(__file__).parent / "fixtures/texts"
PAGE = '<section id="discussion"><h2>{}</h2>{}</section><p id="setup"><p id="results"><p id="figure-regret">'


def read(folder, name="t.md", bibliography=None):
    settings = {"text": name, "bibliography": bibliography}
    return read_text(settings, NamedFiles(folder, Document("study.yaml", settings)))


def typed(markdown, folder=SAMPLES, bibliography=None):
    """The text as it would be read from a file t.md in this folder."""
    settings = {"text": "t.md", "bibliography": bibliography}
    files = NamedFiles(folder, Document("study.yaml", settings))
    read_file = files.read
    files.read = lambda name, location: (name, markdown) if name == "t.md" else read_file(name, location)
    return read_text(settings, files)


def page(text, **names):
    """A small page around the text. It can use `names`, and `figure`, in place of results."""

    def vocabulary(source, shelf, hold):
        return {"figure": lambda name: hold(lambda: "<figure></figure>"), **names}

    with patch("mabreport.report.text.vocabulary", vocabulary):
        rendered = Text(SimpleNamespace(study=SimpleNamespace(text=typed(text) if isinstance(text, str) else text)))
    return rendered.placed_in(PAGE.format(rendered.title or "", rendered.html()))


def body(text, **names):
    return re.search(r'(?s)<div class="text">\n(.*)</div></section>', page(text, **names))[1]


def words(markup):
    """What a reader sees, with each formula in ⟦ ⟧, its rows parted by / and its spacing left out."""

    def formula(found):
        return "⟦" + re.sub(r"<[^>]+>|\s", "", found[0].replace("</mtr><mtr>", "/")) + "⟧"

    bare = html.unescape(re.sub(r"<[^>]+>", "", re.sub(r"(?s)<math.*?</math>", formula, markup)))
    return " ".join(re.sub("[\u2061-\u2064\ufe00\ufe01]", "", bare).split())


def shown(text, **names):
    return words(body(text, **names))

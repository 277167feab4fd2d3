"""The files that an author's text names: its images and its bibliography."""

import base64
import re
import shutil
import subprocess
import sys

import pytest
from helpers import study
from texts import SAMPLES, body, page, read, shown, typed

from mabreport.core.errors import StudyError, TextError
from mabreport.study.load import load_study
from mabreport.study.writer import frozen_files

pytestmark = pytest.mark.xdist_group("text")
PNG = (SAMPLES / "img/setup.png").read_bytes()
SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink">{}</svg>'


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def pictures(text):
    return [base64.b64decode(data) for data in re.findall(r'<img src="data:image/[\w+]+;base64,(.*?)"', body(text))]


@pytest.mark.parametrize(
    "image",
    [
        "![a](../img/my%20plot.png)",
        '![a $x$ [b]](<./../img/my plot.png> "Title")',
        r"![a](..\img\my%20plot.png?raw=true)",
        "![a][Plot]\n\n[plot]: ../img/my%20plot.png",
        "![plot]\n\n[plot]:\n  <../img/my plot.png>",
        "[![a](../img/my%20plot.png)](https://example.org){#x}",
    ],
)
def test_an_image_is_found_relative_to_the_text_and_is_one_of_its_files(tmp_path, image):
    write(tmp_path, {"notes/t.md": f"{image}\n\n`![b](code.png)`", "img/my plot.png": PNG, "notes/code.png": PNG})
    text = read(tmp_path, "notes/t.md")
    assert pictures(text) == [PNG]
    assert list(text.files) == ["notes/t.md", "img/my plot.png"]


def test_files_from_outside_the_study_get_portable_names_that_hide_their_folders(tmp_path):
    private = tmp_path / "private"
    markdown = f"![](a.png) ![](../a.png) ![][b] ![](odd%3F.png) [@auer2002]\n\n[b]: {private}/other/a.png"
    images = {"text/a.png": PNG, "a.png": PNG + b"1", "other/a.png": PNG + b"2", "text/odd?.png": PNG + b"3"}
    write(private, images | {"text/t.md": markdown, "study/empty": ""})
    shutil.copy(SAMPLES / "refs.bib", private)
    text = read(private / "study", "../text/t.md", str(private / "refs.bib"))
    assert pictures(text) == list(images.values())
    assert all(re.fullmatch(r"[\w-]+\.\w+", name) for name in text.files)
    assert b"private" not in text.files["t.md"]

    write(tmp_path / "snapshot", text.files)
    shutil.rmtree(private)
    frozen = read(tmp_path / "snapshot", "t.md", "refs.bib")
    assert (frozen.files, page(frozen)) == (text.files, page(text))


def test_the_text_changes_with_its_images_and_loads_without_them(tmp_path):
    """Job keys and --watch compare texts, and an older snapshot holds no images."""
    write(tmp_path, {"t.md": "![](a.png)"})
    states = [read(tmp_path)]
    for content in (PNG, PNG + b"edited"):
        write(tmp_path, {"a.png": content})
        states.append(read(tmp_path))
    assert states[0].files != states[1].files != states[2].files
    assert states[2] == read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"%PDF", "a browser shows only .png"),
        ("a.png", b"version https://git-lfs", "is not a PNG"),
        ("a.png", PNG + bytes(20_000_000), "past the limit of 20,000,000 bytes"),
        ("a.svg", "<svg></svg>", "xmlns"),
        ("a.svg", SVG.format("<script>f()</script>"), "has a <script>"),
        ("a.svg", SVG.format('<rect onload="f()"/>'), "a script in its onload"),
        ("a.svg", SVG.format('<a href="javascript:f()"/>'), "a script in its href"),
        ("a.svg", SVG.format('<image xlink:href="b.png"/>'), "another file, b.png"),
        ("a.svg", SVG.format("<style>@import 'b.css';</style>"), "loads another file"),
        ("attachment:a.png", PNG, "inside a notebook"),
        ("{{ 'a' }}.png", PNG, "typed out"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_an_image_that_cannot_be_shown_safely_is_an_error(tmp_path, name, content, message):
    write(tmp_path, {"t.md": f"Fine.\n![]({name})", name: content})
    with pytest.raises(TextError, match=rf"^t\.md, line 2: the image .*{re.escape(message)}"):
        page(read(tmp_path))


@pytest.mark.parametrize(
    ("citation", "expected"),
    [
        ("[@lai1985]", "(Lai and Robbins, 1985)"),
        ("[see @lai1985, pp. 4--6; also @thompson1933]", "(see Lai and Robbins, 1985, pp. 4–6; also Thompson, 1933)"),
        ("[@lai1985][@thompson1933]", "(Lai and Robbins, 1985)(Thompson, 1933)"),
        ("[e.g. @lai1985, with $K$ *arms*]", "(e.g. Lai and Robbins, 1985, with ⟦K⟧ arms)"),
        ("Thompson [-@thompson1933]", "Thompson (1933)"),
        ("@thompson1933 [p. 3] and @lai1985.", "Thompson (1933, p. 3) and Lai and Robbins (1985)."),
        ("[@lai1985] @user [a@b.org] [@user](x) `[@code]`", "(Lai and Robbins, 1985) @user [a@b.org] @user [@code]"),
    ],
)
def test_citations_are_written_as_pandoc_reads_them(citation, expected):
    assert shown(typed(citation, bibliography="refs.bib")).partition(" References ")[0] == expected


def test_without_a_bibliography_a_citation_stays_text():
    assert shown("As in [@key].") == "As in [@key]."


def test_references_list_the_cited_works_and_stay_text(tmp_path):
    bibtex = r"""
    @string{place = "Test"}
    @inproceedings{b, author = {M{\"u}ller, A. and van der Test, B.},
        title = {On $\epsilon$ <script> & 5%}, crossref = {p}}
    @proceedings{p, title = place # " Proceedings", year = 2020}
    @ONLINE{a, AUTHOR = {M{\"u}ller, A. and van der Test, B.}, TITLE = {A page}, date = {2020-05},
        url = {https://example.org/a_b?c&d}}
    @misc{c, author = {{Test Lab} and others}, title = {Notes}, eprint = {0000.00000}, archivePrefix = {arXiv}}
    """
    write(tmp_path, {"r.bib": bibtex})
    text = typed("[@c] [@b] [@a]", tmp_path, "r.bib")
    cited, _, listed = shown(text).partition(" References ")
    assert cited == "(Test Lab et al., no date) (Müller and van der Test, 2020a) (Müller and van der Test, 2020b)"
    assert listed == (
        "Müller, A. and van der Test, B. (2020a) “On ϵ <script> & 5%”, Test Proceedings. "
        "Müller, A. and van der Test, B. (2020b) “A page”. Available at: https://example.org/a_b?c&d. "
        "Test Lab et al. (no date) “Notes”. Available at: https://arxiv.org/abs/0000.00000."
    )
    html = body(text)
    assert "<script" not in html
    assert sorted(re.findall(r'href="#(.*?)"', html)) == sorted(re.findall(r'<li id="(.*?)"', html))


@pytest.mark.parametrize(
    ("citation", "message"),
    [
        ("[@lai1958]", "refs.bib has no entry lai1958. Did you mean lai1985?"),
        ("[@uncited]", "the entry uncited (refs.bib, line 33) repeats a key or a field, or lacks a brace"),
    ],
)
def test_a_wrong_citation_is_an_error_with_its_line(citation, message):
    with pytest.raises(TextError, match=rf"^t\.md, line 2: .*{re.escape(message)}"):
        page(typed(f"Fine.\n{citation}", bibliography="refs.bib"))


def test_a_bibliography_must_be_bibtex_and_is_not_read_without_a_text():
    with pytest.raises(StudyError, match=r"not a \.bib file"):
        read(SAMPLES, "paper.md", "blog.md")
    assert read(SAMPLES, None, "missing.bib") is None


def test_a_frozen_study_holds_the_texts_files_and_none_of_its_comments(tmp_path):
    named = study(text=str(SAMPLES / "paper.md"), bibliography=str(SAMPLES / "refs.bib"))
    write(tmp_path, files := frozen_files(load_study(named)))
    assert sorted(files) == ["img/agent loop.svg", "paper.md", "refs.bib", "study.yaml"]
    assert not [name for name, content in files.items() if b"PRIVATE" in content or bytes(SAMPLES) in content]
    assert frozen_files(load_study(tmp_path / "study.yaml")) == files


def test_a_plain_text_loads_no_library_that_it_does_not_use():
    script = """
import sys
from mabreport.study.text.hidden import without_hidden_parts
without_hidden_parts("{# note #} $x$")
assert not {"markdown_it", "jinja2", "math_core"} & sys.modules.keys()
import texts
texts.page("# Title\\n\\nAt 10:30, $x$.")
assert not {"citeproc", "bibtexparser", "emoji", "latex2mathml", "PIL"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=SAMPLES.parent.parent, check=True)

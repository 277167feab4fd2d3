"""The Markdown of an author's text: GitHub's features, anchors, braces in code, and what is kept private."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from texts import body, page, shown, typed

from mabreport.core.errors import TextError
from mabreport.report.quotes import Label

pytestmark = pytest.mark.xdist_group("text")
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def texts_of(*fragments):
    return st.lists(st.sampled_from([*fragments, "\n", "\n", "\n\n", " ", "word"]), max_size=25).map("".join)


@seeded
@given(
    texts_of("*", "**", "_", "`", "``", "\n```\n", "\n    ", "- ", "1. ", "> ", "[a](b)", "\\*", "<b>", "&amp;", "{x}")
)
def test_plain_markdown_comes_out_as_the_reference_parser_gives_it(markdown):
    expected = MarkdownIt("js-default").render(markdown)
    if not re.search(r"<h\d", expected):  # headings are moved, and get anchors
        assert body(markdown) == expected


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("- [x] done", 'type="checkbox" checked=""> done'),
        ("~~gone~~", "<s>gone</s>"),
        ("(~5%) or (~10%), 5~10 or 20~30", "(~5%) or (~10%), 5~10 or 20~30"),
        ("at www.example.org.", '<a href="http://www.example.org">www.example.org</a>.'),
        ("https://example.org/a_b_c", '<a href="https://example.org/a_b_c">'),
        ("> [!TIP]\n> Explore.", 'markdown-alert-tip">\n<p class="markdown-alert-title">Tip</p>'),
        (
            "[a][b]\n\n[b]: https://example.org 'For $5 or $x$'",
            '<a href="https://example.org" title="For $5 or $x$">a</a>',
        ),
        (":tada: at 10:30:15, :not_one:", "🎉 at 10:30:15, :not_one:"),
        ("<b>bold</b>", "&lt;b&gt;bold&lt;/b&gt;"),
        ("A^[in *line*] 2^[n]", "<p>in <em>line</em>"),
        ("A^[one note ^[within $x$]]", "<p>within <math><mi>x</mi></math>"),
        ("[^a]: Never referred to.", "<p>Never referred to.</p>"),
        ('{{ claim("It *wins*[^1].", true) }}\n\n[^1]: Mostly.', '<em>wins</em><sup class="footnote-ref">'),
        ("![a *plot*](https://example.org/a.png)", '<a href="https://example.org/a.png">a plot</a>'),
        ("[![CI](//example.org/a.svg)](https://example.org)", '<a href="https://example.org"><span>CI</span></a>'),
    ],
)
def test_the_features_of_github_and_pandoc(markdown, html):
    assert html in body(markdown)


def test_a_label_cannot_leave_an_attribute():
    html = body("[a](b '${{ x }}$') ![`{{ x }}`](img/setup.png)", x=Label('" onclick="f()'))
    assert html.count("&quot; onclick=&") + html.count("&#34; onclick=&") == html.count("onclick") == 2


def test_an_opening_heading_above_the_others_is_the_title():
    assert re.search(r"<h2>On <math>.*</math> <em>x</em></h2>.*<h3 ", page("# On $a$ *x*\n\n### Next"), re.DOTALL)
    assert "<h2></h2>" in page("# One\n\n# Two")
    assert 'href="https://example.org"' in body("# A [link](https://example.org) stays in the text")


def test_links_find_headings_as_github_jupyter_and_pandoc_spell_them():
    links = ["2-whats-new-in-ε", "2.-What's-new-in-ε?", "whats-new-in-ε", "again-1", "mine", "raw", "figure-regret", ""]
    text = "## 2. What's new in ε?\n## Again\n## Again\n## Other {#mine .x}\n<a name='raw'></a>\n"
    html = body(text + " ".join(f"[x](#{link})" for link in links))
    assert re.findall(r' id="(.*?)"', html) == ["2-whats-new-in-ε", "again", "again-1", "mine", "raw"]
    assert re.findall(r'href="#(.*?)"', html) == ["2-whats-new-in-ε"] * 3 + links[3:]
    assert ">Other</h3>" in html


def test_an_authors_id_gives_way_to_the_pages_own():
    html = page("## Results\n## Text results\n## Ours {#fn1}\n[a](#results) [b](#setup) [c](#fn1) [^1]\n\n[^1]: Note.")
    ids = re.findall(r' id="(.*?)"', html)
    assert len(ids) == len(set(ids))
    heading, _, named = re.findall(r'<h3 id="(.*?)"', html)
    assert re.findall(r'href="#(.*?)"', html)[:4] == [heading, "setup", named, "fn1"]


@pytest.mark.parametrize(
    "code",
    [
        "@misc{x, title = {{A Bandit Study}}, year = {{2024}}, note = {{UCB}}}",
        "token: ${{ secrets.TOKEN }} ${#arms[@]} {# not a comment #} <!-- nor this -->",
        'f"{{{value}}}" {{1, 2}, {3, 4}} {{ n ) }} {{ $x$',
        "{% for post in site.posts %}{{ post.title }}{% else %}{% endfor %} {% endif %} {% include a.html %}",
    ],
)
def test_braces_in_code_are_shown_as_typed(code):
    for text in (f"```\n{code}\n```", f"`{code}`", f"    {code}", f"1. > ~~~\n   > {code}\n   > ~~~"):
        assert shown(text, n=1) == code


def test_braces_in_code_are_live_where_they_start_with_a_known_name():
    row = "{{ x }} {{ m }} {{ y }} {{ '%03d' | format(n) }}"
    text = "{% set m = n * 2 %}\n```\n{% for x in items %}\n" + row + "\n{% endfor %}\n```"
    assert "<code>a_b 4 {{ y }} 002\n*c* 4 {{ y }} 002\n</code>" in body(text, n=2, items=[Label("a_b"), Label("*c*")])
    assert (
        shown("`{% raw %}{{ n }}{% endraw %}` {% raw %}`{{ n }}` {{ n }}{% endraw %}", n=2)
        == "{{ n }} " * 2 + "{{ n }}"
    )


@settings(seeded, max_examples=100)
@given(
    st.lists(
        st.sampled_from([*"\\`*_[]()<>&$|~#^@{}:-+=.!1a ", "www.a.org", "http://a.org", ":tada:", "<!--"]), min_size=1
    )
)
def test_a_label_stays_text(parts):
    label = "".join(parts).strip() or "a"
    for text in ("{{ x }}", "| a |\n|-|\n| {{ x }} |", "## {{ x }}\n## a", "`{{ x }}`", "| a |\n|-|\n| `{{ x }}` |"):
        html = body(text, x=Label(label))
        assert " ".join(label.split()) in shown(text, x=Label(label))
        assert not re.search(r"<(a|em|strong|s|math|img|ul|ol|hr|blockquote)\b", html)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\n# SECRET\ntitle: SECRET\n---\nA", "A"),
        ("+++\ntitle = 'SECRET'\n+++\nA", "A"),
        ("---\nNo front matter\n\n---\nA", "No front matter A"),
        ("A <!-- SECRET --> B {# SECRET #} C{#SECRET#}", "A B C"),
        ("A\n<!--\nSECRET\n\n```\n{{ nobody }}\n-->\nB `<!-- C -->` <!-- SECRET -->", "A B <!-- C -->"),
        ("A {# SECRET\n\n```\n$$ #}\n\n    {# SECRET #}\n\nB", "A B"),
        ("A   {#- SECRET -#}\n\n  B", "AB"),
        ("- A `\n- <!-- SECRET --> `", "A ` `"),
        ("- A\n\n    B <!-- SECRET -->\n\n[^1]: C\n\n    D {# SECRET #}", "A B C D"),
        ("$$a <!-- SECRET --> {# SECRET #} + b$$", "⟦a+b⟧"),
        ("$5 <!-- SECRET, 6$ --> A", "$5 A"),
        ('{{ claim("A<!-- SECRET -->", true) }}', "A ✓ supported"),
        ("{% raw %}{# A #}<!-- SECRET -->{% endraw %}", "{# A #}"),
        ("A <!<!-- x -->-- SECRET -->", "A"),
    ],
)
def test_front_matter_and_comments_reach_neither_the_page_nor_the_files(text, expected):
    assert shown(text) == expected
    assert b"SECRET" not in typed(text).files["t.md"]


@seeded
@given(
    texts_of("<!--", "-->", "{# ", " #}", "{#-", "`", "\n```\n", "\n    ", "$", "---", "a: b", "{{ 1 }}", "- ", "## ")
)
def test_the_published_text_is_read_and_rendered_like_the_typed_one(markdown):
    def outcome(text):
        try:
            return page(text)
        except TextError as error:
            return str(error).partition(": ")[2]

    original = typed(markdown)
    published = typed(original.files["t.md"].decode())
    assert published.files == original.files
    assert outcome(published) == outcome(original)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("[a](#figure-regrets)", "the link to #figure-regrets leads nowhere. Did you mean #figure-regret?"),
        ("## Again {#first}", "#first is already in use"),
        ("| 1 | 2 | 3 |", "more cells than the table's 2"),
        ("> [^1]: Again.", "two footnotes [^1]"),
        ("<!-- open", "never closed"),
        ("{# open", "starts a comment"),
        ("{{ open", "never closed"),
        ("{{ 1 + }}", "unexpected"),
        ("{{ 1 ? 2 }}", "unexpected char"),
        ("{% endif %}", "unknown tag"),
        ("{{ nobody }}", "'nobody' is undefined"),
        ("`{{ figure('regret') }}`", "cannot stand inside code"),
        ("$\\nonsense$", "Unknown command"),
        ("![a](missing.png)", "missing.png cannot be read"),
        ("[a](data:image/svg+xml,x)", "a link cannot hold a file"),
    ],
)
@pytest.mark.parametrize("before", ["| a | b |\n|---|---|\n", "A paragraph $a +\nb$ with {{ 1 +\n2 }}\n"])
def test_a_fault_names_its_line_as_typed(before, fault, message):
    """Everything before the fault changes the number of lines."""
    if fault.startswith("|") and not before.startswith("|"):
        before += "\n| a | b |\n|-|-|\n"
    text = (
        "---\ntitle: x\n---\n## First {#first}\n<!--\n\n-->\n{# one\ntwo #}\n{% for n in range(3) %}\n- {{ n }}\n"
        "{% endfor %}\n{% if false %}\nNo.\n{% endif %}\n{{ figure('regret') }}\n$$\na\n$$\n\n[^1]: Note.\n\n" + before
    )
    with pytest.raises(TextError, match=rf"^t\.md, line {text.count(chr(10)) + 1}: .*{re.escape(message)}"):
        page(f"{text}{fault}\n\nThe end.")

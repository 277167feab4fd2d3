"""The author's text: live numbers, claims, and what it cannot do."""

import json
import re
from dataclasses import replace

import pytest
from helpers import ROOT, THREE_ARMS, greedy, parts_of, rendered, study, words_of

from mabreport.core.errors import TextError
from mabreport.study.text import AuthorText

pytestmark = pytest.mark.xdist_group("text")
AGENTS = "{% set a, b = agent(epsilon=0.1), agent(epsilon=0) %}\n"


@pytest.fixture(scope="module")
def render():
    parts = parts_of(study(greedy([0, 0.1]), steps=1000, episodes=500))

    def with_text(text):
        settings = parts.study.settings | {"text": "t.md"}
        return rendered(
            replace(parts, study=replace(parts.study, text=AuthorText("t.md", AGENTS + text), settings=settings))
        )

    return with_text


def discussion(files):
    return re.search(rb'(?s)<section id="discussion">(.*?)</section>', files["report.html"])[1]


def test_numbers_are_those_of_the_results(render):
    files = render(
        "{{ a.mean_reward(step=100) }}; {{ a.regret().mean }}; {{ a.params.epsilon }}; {{ a.pulls(2) / 1001 }}"
    )
    agent = json.loads(files["results.json"])["agents"][1]
    mean, margin, regret, epsilon, share = map(float, re.findall(r"[\d.]+", words_of(discussion(files))))
    reward = agent["horizons"][2]["mean_reward"]
    assert (mean, margin) == pytest.approx((reward["mean"], reward["ci"][1] - reward["mean"]), abs=6e-5)
    assert (regret, epsilon) == (pytest.approx(agent["final"]["regret"]["mean"], abs=0.05), 0.1)
    assert share == round(agent["final"]["pulls"][2]["mean"] / 1001, 3)


def test_the_spread_and_the_decision_can_be_quoted(render):
    calls = "a.regret().median a.regret().quantile(0.95) b.wrong_pick() b.simple_regret() b.significant() b.bias(0)"
    files = render("\n\n".join(f"{{{{ {call} | fixed(6) }}}}" for call in calls.split()))
    greed, explorer = json.loads(files["results.json"])["agents"]
    quantiles, decision = explorer["final"]["regret_quantiles"], greed["decision"]
    estimates = [decision["wrong_pick"], decision["simple_regret"], decision["significant"], decision["bias"][0]]
    expected = [quantiles["50"], quantiles["95"], *(estimate["mean"] for estimate in estimates)]
    numbers = re.findall(r"-?\d+\.\d{6}", words_of(discussion(files)).replace("−", "-"))
    assert list(map(float, numbers)) == pytest.approx(expected, abs=1e-6)


def test_several_environments_are_told_apart_by_name():
    environments = [THREE_ARMS | {"label": "three"}, {"kind": "bernoulli", "means": [0.1, 0.9], "label": "two"}]
    parts = parts_of({"environments": environments, "agents": [greedy(0.3)], "steps": 20, "episodes": 10})

    def render(text):
        return rendered(replace(parts, study=replace(parts.study, text=AuthorText("t.md", text))))

    files = render("{{ agent(environment='two').regret() | fixed(6) }} {{ figure('regret', environment='two') }}")
    regret = json.loads(files["results.json"])["agents"][1]["final"]["regret"]["mean"]
    assert f"{regret:.6f}".encode() in discussion(files)
    assert b'id="figure-two-regret"' in discussion(files)
    with pytest.raises(TextError, match=r'line 1: .*Give environment="three" or "two"'):
        render("{{ leader() }}")


def test_claims_are_judged_and_a_false_one_is_marked_at_the_top(render):
    files = render(
        '{{ claim("It *wins*.", a.beats(b)) }} {{ claim("It loses.", b.beats(a)) }} '
        '{{ claim("Early.", a.beats(b, step=1) or a.usually_beats(b, step=1)) }}'
    )
    claims = [(claim["sentence"], claim["holds"]) for claim in json.loads(files["results.json"])["claims"]]
    assert claims == [("It wins.", True), ("It loses.", False), ("Early.", False)]
    top = words_of(files["report.html"]).partition("Findings")[0]
    assert "Not supported by the results: 2 of the author's 3 claims. It loses. Early." in top


def test_figures_tables_and_formulas_are_placed(render):
    files = render('# My view\n\nSee\n{{ figure("regret") }} {{ a.table("arms") }} $\\arg\\max_a x^2$ costs $5 or $6.')
    own = discussion(files).decode()
    assert all(part in own for part in ("<h2>My view", 'id="figure-regret"', "-0.1-arms", "<msup>", "costs $5 or $6"))
    assert "<p><figure" not in own
    assert files["report.html"].count(b'id="figure-regret"') == 1


def test_a_claim_may_have_formulas_and_numbers(render):
    files = render(r"""{{ claim("$\beta \underline{\varepsilon} \\alpha$ \"is\" " ~ a.regret().mean, true) }}""")
    sentence = json.loads(files["results.json"])["claims"][0]["sentence"]
    assert re.fullmatch(r'\\beta \\underline\{\\varepsilon\} \\alpha "is" \d+\.\d', sentence)
    assert "<mi>β</mi>" in discussion(files).decode()


def test_a_loop_can_build_a_table(render):
    text = "| A | B |\n|---|---|\n{% for x in agents() %}\n| `{{ x }}` | 1 |\n{% endfor %}\n\nEnd[^1]\n\n[^1]: Foot."
    own = discussion(render(text)).decode()
    assert own.count("<tr>") == 3
    assert "<code>ε-greedy, ε = 0.1</code>" in own
    assert "Foot." in own


def test_the_example_in_the_docs_runs(render):
    example = re.search(r"(?s)```markdown\n(.*?)```", (ROOT / "docs/text.md").read_text("utf-8"))[1]
    assert "✓ supported" in words_of(discussion(render(example)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ agent(epsilon=0.2) }}", "no agent has epsilon = 0.2"),
        ("{{ agent(policy='epsilon_greedy') }}", "2 agents fit"),
        ("{{ a.regret(step=101) }}", "step 101 was not recorded. The nearest: 100 and 110"),
        ("{{ a.beats(b, step=20) }}", "The nearest: 10 and 100"),
        ("{{ a.estimate(3) }}", "there is no arm 3"),
        ("[there](#nowhere)", "leads nowhere"),
        ("{{ a.reward() }}", "reward"),
        ("{{ a.regret }}", "needs brackets"),
        ("{{ nobody }}", "'nobody' is undefined"),
        ("{{ figure('regrets') }}", "there is no figure 'regrets'"),
        ("{{ claim('Yes.', 'false') }}", "true or false"),
        ("{{ claim('Yes.', a.beats) }}", "true or false"),
        ("{{ claim('It is {{ a }}.', true) }}", "Join with ~"),
        ("n_{#i + 1}\n{{ claim('No.', false) }} {# a note #}", "starts a comment"),
        ("{% if %}", "Expected an expression"),
        ("$\\nonsense{x}$", "formula"),
        ("{{ a._source }}", "unsafe"),
        ("{{ claim.__globals__ }}", "unsafe"),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{{ figure.func }}", "func"),
        ("{% include '/etc/hostname' %}", "hostname"),
        ("{{ 'x' * 10**10 }}", "limit"),
    ],
)
def test_a_fault_names_the_file_and_line(render, text, message):
    with pytest.raises(TextError, match=rf"^t\.md, line 3: .*{re.escape(message)}"):
        render(f"Fine.\n{text}\n")


def test_the_text_cannot_inject_html(render):
    attempts = [
        "<script>alert(1)</script>",
        "{{ '<img src=x onerror=alert(1)>' | safe }}",
        "[a](javascript:alert(1)) ![b](https://example.org/b.png)",
        "$\\text{<script>alert(1)</script>}$ $\\href{javascript:alert(1)}{c}$ $\\style{background:url(x)}{d}$",
        "{{ claim('<iframe src=x>', true) }}",
        "[e](f \"{{ claim('g', true) }}\")",
    ]
    tags = re.findall(r"<[^>]*>", discussion(render("\n\n".join(attempts))).decode())
    assert not [tag for tag in tags if re.search(r"script|<img|iframe|onerror|style=|url\(", tag)]

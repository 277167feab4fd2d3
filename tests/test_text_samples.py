"""Five texts in other people's styles, rendered with real results and looked at in a browser."""

import re
from dataclasses import replace

import pytest
from helpers import greedy, parts_of, program, rendered, study
from texts import SAMPLES, read, words

pytestmark = pytest.mark.xdist_group("text")
EXPECTED = {
    "readme": [
        "tiny-bandits 🎰 CI License A small ε-greedy playground.",
        "costs $5 per hour, or $40-$60 a day. Set $HOME and $PATH or $SHELL first.",
        'echo "${#arms[@]} arms, $USER pays $5" <!-- kept -->',
        "token: ${{ secrets.TOKEN }} steps: 1,000",
        "The update is ⟦Q←Q+1n(R−Q)⟧, so that ⟦Qn=1n∑i=1nRi⟧",
        "@misc{tiny, title = {{Tiny Bandits}}, year = {{2024}}}",
    ],
    "lecture": [
        "Let ⟦𝒜={1,...,K}⟧ be the arms, with means ⟦μa∈ℝ⟧.",
        "⟦Rn=nμ∗−𝔼[∑t=1nXt].(1)⟧ We bound ⟦(1)⟧ by way of ⟦(2)⟧.",
        "bylinearityint/=∑aΔa𝔼[Ta(n)]⟧",
        "/=O(logn)(UCB)⟧",
        "See equation ⟦1⟧ in section 3.1, and the survey [3].",
    ],
    "jupyter": [
        "Exercise 2: ⟦ϵ⟧-greedy Recall from above that ⟦Qt(a)⟧ estimates ⟦q∗(a)⟧, and ⟦a∗⟧ is the best arm.",
        "10⟦×⟧ faster, and costs $0 in place of $5.",
        "/arandom_armotherwise(10%ofsteps)⟧ ⟦Qn+1=1n∑i=1nRi/=Qn+1n[Rn−Qn](1)⟧",
        "Here ⟦T=1,000⟧",
        "%<1−ϵ/2⟧ of the pulls",
        '<font color="red">Your turn</font>: fill in {{ your_answer }}.',
    ],
    "paper": [
        "(Lai and Robbins, 1985; see also Auer, Cesa-Bianchi and Fischer, 2002, pp. 237–240), which",
        "With ⟦ε=0.1⟧ the agent beats greed (Sutton and Barto, 2018). ✓ supported The difference is ⟦Δ=−",
        "References Auer, P., Cesa-Bianchi, N. and Fischer, P. (2002) “Finite-time Analysis of the Multiarmed Bandit "
        "Problem”, Machine Learning, 47, pp. 235–256. Lai, T.L.",
        "His paper treats two arms, with ⟦K=2⟧.",
    ],
    "blog": [
        "We spent $1,200 on ads last month ($40/day), and 30% of it -- about $360 -- went to the worse banner. 💸 "
        "In Canada that is 500$ or 600$, at ~5% to ~10% tax. So...",
        "worth $2 and the rate is ⟦p⟧. With ⟦K⟧ banners, trying each ⟦n⟧ times costs ⟦2nK⟧ dollars.",
        "Our agent gave up $",
        "{% for post in site.posts %} {# one per line #} <li>{{ post.title | escape }}</li> {% endfor %}",
        "and {{ page.title }} is the heading.",
    ],
}
FAULTS_IN_THE_PAGE = """() => {
    const all = selector => [...document.querySelectorAll(selector)], ids = all("[id]").map(element => element.id);
    const beginsInView = element => element.getBoundingClientRect().left >= 0
        && element.getBoundingClientRect().left < innerWidth && element.getBoundingClientRect().height > 0;
    return [
        ...ids.filter((id, index) => ids.indexOf(id) != index || /[\\ufdd0-\\ufdef]/.test(id)),
        ...all(".text a[href^='#']").filter(link => !ids.includes(decodeURIComponent(link.hash.slice(1)))),
        ...all(".text img").filter(image => !image.naturalWidth),
        ...all(".text math").map(math => math.querySelector("mi, mtext")).filter(sign => sign && !beginsInView(sign)),
        ...all(".text > *").filter(element => element.getBoundingClientRect().right > innerWidth),
    ].map(fault => fault.outerHTML?.slice(0, 200) ?? fault);
}"""


@pytest.fixture(scope="module")
def reports():
    parts = parts_of(study(greedy([0, 0.1]), steps=1000, episodes=100))

    def report(name):
        text = read(SAMPLES, f"{name}.md", "refs.bib" if name == "paper" else None)
        with_text = replace(parts.study, text=text, settings=parts.study.settings | {"text": text.name})
        return rendered(replace(parts, study=with_text))["report.html"].decode()

    return {name: report(name) for name in EXPECTED}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_reads_as_its_author_meant_it(reports, name):
    shown = words(re.search(r'(?s)<section id="discussion".*?<section id=', reports[name])[0])
    assert [passage for passage in EXPECTED[name] if passage not in shown] == []
    assert "PRIVATE" not in reports[name]


def test_on_a_phone_every_formula_image_and_link_works_and_nothing_is_fetched(reports):
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        tab, requests = browser.new_page(viewport={"width": 390, "height": 800}, offline=True), []
        tab.on("request", lambda request: requests.append(request.url))
        for name, report in reports.items():
            tab.set_content(report)
            assert tab.evaluate(FAULTS_IN_THE_PAGE) == [], name
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == []

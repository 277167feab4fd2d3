"""report.html, from our templates and any of the author's."""

from typing import Any

from jinja2 import FunctionLoader
from markupsafe import Markup

from mabreport import bundle, notation
from mabreport.experiment import Json
from mabreport.policies import POLICIES
from mabreport.report import markdown
from mabreport.report.exhibits import Exhibits
from mabreport.report.findings import Findings, check_of, names
from mabreport.report.sandbox import Sandbox, blaming
from mabreport.report.table import estimate_decimals
from mabreport.report.text import Text
from mabreport.study import naming
from mabreport.study.authors import full_name
from mabreport.study.model import Study
from mabreport.study.writer import study_yaml


class Page:
    def __init__(self, study: Study) -> None:
        """An author's template takes the place of ours, which stays within reach as `default/NAME`."""
        self._study, ours = study, bundle.templates()
        self._sources = {
            prefix + name: (text, f"report/{name}") for name, text in ours.items() for prefix in ("", "default/")
        }
        self._sources |= {
            name: (text, f"{study.settings['templates']}/{name}") for name, text in study.templates.items()
        }
        loader = FunctionLoader(lambda name: (*self._sources[name], None) if name in self._sources else None)
        self._jinja = Sandbox(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        self._jinja.filters |= {
            "beside": lambda number, value: notation.trimmed(number, estimate_decimals([value])),
            "decimals": notation.decimals,
            "estimate": lambda value: notation.plus_minus(value["mean"], value["ci"]),
            "full_name": full_name,
            "names": lambda agents: Markup('<bdi class="name">{}</bdi>').format(names(agents)),
        }
        self._jinja.globals |= {"math": markdown.mathml, "check_of": check_of}

    def macros(self) -> Any:
        return self._jinja.get_template("exhibits.html.j2").module

    def html(self, found: Findings, exhibits: Exhibits, text: Text | None, citation: Json | None) -> bytes:
        styles = (self._sources[name][0] for name in self._sources if name.endswith(".css") and "/" not in name)
        context = {
            "results": found.summary,
            "study": found.summary["study"],
            "study_yaml": study_yaml(found.summary["study"]),
            "policies": self._policies(),
            "found": found,
            "text": text,
            "citation": citation,
            "stylesheet": Markup("\n".join(styles).replace("</", "<\\/")),
            "exhibits": exhibits,
            "figure": lambda name, agent=None: Markup(exhibits.fetch("figure", name, agent)()),
            "table": lambda name, agent=None: Markup(exhibits.fetch("table", name, agent)()),
        }
        with blaming({file for _, file in self._sources.values()}):
            return self._jinja.get_template("report.html.j2").render(context).encode() + b"\n"

    def _policies(self) -> list[Json]:
        """Each policy in use: its rule or its source, its agents, and the parameters that they set."""
        policies: dict[str, Json] = {}
        for entrant in self._study.entrants:
            agent, built_in = entrant.agent, POLICIES.get(entrant.agent.policy)
            about = {"title": naming.policy_title(agent), "rule": built_in and built_in.rule, "source": agent.source}
            policy = policies.setdefault(agent.policy, about | {"file": agent.policy, "agents": [], "parameters": {}})
            policy["agents"].append({"label": entrant.label})
            for name, value in agent.params.items():
                policy["parameters"].setdefault(naming.parameter_title(agent, name), {})[notation.exact(value)] = None
        return list(policies.values())

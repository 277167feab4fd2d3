"""report.html, from our templates and any of the author's."""

from typing import Any

from jinja2 import FunctionLoader
from markupsafe import Markup

from mabreport import bundle
from mabreport.core import notation
from mabreport.core.experiment import Json
from mabreport.exhibits.table import estimate_decimals
from mabreport.policies import POLICIES
from mabreport.report import markdown
from mabreport.report.findings import Findings, check_of, names
from mabreport.report.placing import Exhibits
from mabreport.report.sandbox import Sandbox, blaming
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
            "policies": _policies(self._study),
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


def _policies(study: Study) -> list[Json]:
    """Each policy in use: its rule or its source, and the values that the study gives its parameters."""
    policies = []
    for name in dict.fromkeys(agent.policy for agent in study.agents):
        agents, built_in = [agent for agent in study.agents if agent.policy == name], POLICIES.get(name)
        meanings = {p.name: p.meaning for p in built_in.parameters} if built_in else dict.fromkeys(agents[0].params, "")
        parameters = {
            naming.parameter_title(agents[0], key): {"values": list(map(notation.exact, values)), "meaning": meaning}
            for key, meaning in meanings.items()
            if (values := list(dict.fromkeys(agent.params.get(key) for agent in agents))) != [None]
        }
        about = {"title": naming.policy_title(agents[0]), "rule": built_in and built_in.rule, "parameters": parameters}
        policies.append(about | {"file": name, "source": agents[0].source})
    return policies

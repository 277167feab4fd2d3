"""values.tex: the results as LaTeX macros."""

from collections.abc import Iterator

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from mabreport.core.experiment import Json
from mabreport.core.notation import fixed, half_width
from mabreport.report.quotes import Key, Quantity
from mabreport.results.folder import ARMS_AT_EVERY_STEP
from mabreport.simulation.recording import PAIRED

_BRACES = UnicodeToLatexConversionRule(RULE_DICT, {ord("{"): r"\textbraceleft", ord("}"): r"\textbraceright"})
"""BibTeX counts braces even after a backslash."""
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[_BRACES, "defaults"], replacement_latex_protection="braces-all", unknown_char_warning=False
)

MACROS = r"""% Made by mabreport. \input this file in the preamble.
%   \mabvalue[STEP]{AGENT}{QUANTITY}  the mean, with half the width of its 95% interval; STEP defaults to the last
%   \mabmean, \mablow, \mabhigh, \mabstd  take the same arguments
%   \mablabel{AGENT}, \mabtitle, \mabsteps, \mabepisodes, \mabseed, \mabdigest
% The lines below list each AGENT/QUANTITY/STEP. Any other is an error.
\def\mabset#1{\expandafter\def\csname mab:\detokenize{#1}\endcsname}
\def\mabget#1{\ifcsname mab:\detokenize{#1}\endcsname\csname mab:\detokenize{#1}\expandafter\endcsname
  \else\PackageError{mabreport}{values.tex has no \detokenize{#1}}{It lists what there is.}\fi}
\def\mabfield#1#2#3#4#5{\ifcase\mabwanted\ensuremath{#1#2}\or\ensuremath{#1}\or\ensuremath{#3}\or
  \ensuremath{#4}\or\ensuremath{#5}\fi}
\def\mabaccessor#1#2{\DeclareRobustCommand#1[3][LAST]{{\def\mabwanted{#2 }\mabget{##2/##3/##1}}}}
\mabaccessor\mabvalue0 \mabaccessor\mabmean1 \mabaccessor\mablow2 \mabaccessor\mabhigh3 \mabaccessor\mabstd4
\DeclareRobustCommand\mablabel[1]{\mabget{#1}}
"""


def latex_text(text: str) -> str:
    return str(_ENCODER.unicode_to_latex(text))


def _number(value: float | None, places: int) -> str:
    return r"\mathrm{n/a}" if value is None else fixed(value, places).replace("−", "-").replace(",", "{,}")


def _definition(key: str, value: Quantity) -> str:
    margin, places = half_width((value.low, value.high)), value.places
    mean, low, high, std = (_number(number, places) for number in (value.mean, value.low, value.high, value.std))
    fields = (mean, "" if margin is None else rf"\pm {_number(margin, places)}", low, high, std)
    return rf"\mabset{{{key}}}{{\mabfield{''.join(f'{{{field}}}' for field in fields)}}}"


def standard_keys(summary: Json) -> Iterator[Key]:
    """What values.tex holds, besides all that the text quotes."""
    study = summary["study"]
    arms = range(study["environment"]["arms"] * (study["environment"]["arms"] <= ARMS_AT_EVERY_STEP))
    for index, agent in enumerate(summary["agents"]):
        yield from ((index, name, horizon["step"], None) for name in PAIRED for horizon in agent["horizons"])
        yield from ((index, name, study["steps"], arm) for name in ("estimate", "pulls") for arm in arms)


def values_tex(summary: Json, values: dict[Key, Quantity]) -> bytes:
    study, agents = summary["study"], summary["agents"]
    facts = {key: _number(study[key], 0) for key in ("steps", "episodes")}
    facts |= {"title": latex_text(study["title"]), "seed": study["seed"], "digest": summary["digest"]}
    lines = [rf"\def\mab{key}{{{value}}}" for key, value in facts.items()]
    lines += [rf"\mabset{{{agent['id']}}}{{{latex_text(agent['label'])}}}" for agent in agents]
    for (agent, name, step, arm), value in sorted(values.items()):
        quantity = name if arm is None else f"{name}{arm}"
        lines.append(_definition(f"{agents[agent]['id']}/{quantity}/{step}", value))
    return (MACROS.replace("LAST", str(study["steps"])) + "\n".join(lines) + "\n").encode()

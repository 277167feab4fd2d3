"""values.tex: the results as LaTeX macros."""

from collections.abc import Iterator

from mabreport.analysis.estimate import Estimate, Rate
from mabreport.core.notation import NONE, exact, half_width
from mabreport.exhibits.latex import latex_text
from mabreport.report.source import Key, Source
from mabreport.results.curves import ARMS_AT_EVERY_STEP
from mabreport.sections.view import RunView
from mabreport.simulation.recording import PAIRED

MACROS = r"""% Made by mabreport. \input this file in the preamble.
%   \mabvalue[STEP]{AGENT}{QUANTITY}  the mean with its 95% interval; STEP defaults to the agent's last
%   \mabmean, \mablow, \mabhigh, \mabstd  take the same arguments
%   \mablabel{AGENT}, \mabtitle, \mabsteps, \mabepisodes, \mabseed, \mabdigest
% The lines below list each AGENT/QUANTITY/STEP. Any other is an error.
\def\mabset#1{\expandafter\def\csname mab:\detokenize{#1}\endcsname}
\def\mabget#1{\ifcsname mab:\detokenize{#1}\endcsname\csname mab:\detokenize{#1}\expandafter\endcsname
  \else\PackageError{mabreport}{values.tex has no \detokenize{#1}}{It lists what there is.}\fi}
\def\mabfield#1#2#3#4#5{\ifcase\mabwanted\ensuremath{#1#2}\or\ensuremath{#1}\or\ensuremath{#3}\or
  \ensuremath{#4}\or\ensuremath{#5}\fi}
\def\mabat#1#2#3{\mabget{#2/#3/#1}}
\def\mabaccessor#1#2{\DeclareRobustCommand#1[3][]{{\def\mabwanted{#2 }%
  \edef\mabstep{\ifx\relax##1\relax\csname mab:\detokenize{##2/steps}\endcsname\else##1\fi}%
  \expandafter\mabat\expandafter{\mabstep}{##2}{##3}}}}
\mabaccessor\mabvalue0 \mabaccessor\mabmean1 \mabaccessor\mablow2 \mabaccessor\mabhigh3 \mabaccessor\mabstd4
\DeclareRobustCommand\mablabel[1]{\mabget{#1}}
"""


def values_tex(source: Source, digest: str) -> bytes:
    """The standard values of every run, and all that the text has quoted from `source`."""
    study, runs = source.study, source.view.runs
    facts = {}
    for key in ("steps", "episodes"):
        played, *others = {getattr(run.experiment, key) for run in runs}
        facts[key] = _in_math(exact(study.settings[key] if others else played))
    facts |= {"title": latex_text(study.settings["title"]), "seed": study.settings["seed"], "digest": digest}
    lines = [rf"\def\mab{key}{{{value}}}" for key, value in facts.items()]
    lines += [_set(named.id, latex_text(named.label)) for named in study.environments if source.view.several]
    values = {key: _fields(estimate) for key, estimate in source.quoted.items()}
    for run in runs:
        lines += [_set(run.run.id, latex_text(run.label)), _set(f"{run.run.id}/steps", str(run.experiment.steps))]
        values |= _standard_values(run)
    for (run_index, quantity, step), fields in sorted(values.items()):
        arguments = "".join(f"{{{field}}}" for field in fields)
        lines.append(_set(f"{runs[run_index].run.id}/{quantity}/{step}", rf"\mabfield{arguments}"))
    return (MACROS + "\n".join(lines) + "\n").encode()


def _set(key: str, value: str) -> str:
    return rf"\mabset{{{key}}}{{{value}}}"


def _in_math(number: str) -> str:
    return rf"\mathrm{{{NONE}}}" if number == NONE else number.replace("−", "-").replace(",", "{,}").replace("%", r"\%")


def _fields(estimate: Estimate) -> list[str]:
    """The mean, what follows it in \\mabvalue, the ends of its interval, and the std."""
    numbers = (estimate.mean, *estimate.ci, estimate.std, half_width(estimate.ci))
    mean, low, high, std, margin = (_in_math(estimate.written(number)) for number in numbers)
    if isinstance(estimate, Rate):
        return [mean, rf"\ ({low}\mbox{{ to }}{high})", low, high, std]
    return [mean, "" if estimate.ci[0] is None else rf"\pm {margin}", low, high, std]


def _standard_values(run: RunView) -> Iterator[tuple[Key, list[str]]]:
    final, decision, last = run.final, run.reduced.statistics.decision, run.experiment.steps
    for horizon in run.reduced.statistics.horizons:
        yield from ((Key(run.index, name, horizon.step), _fields(getattr(horizon, name))) for name in PAIRED)
    at_the_end = {name: getattr(decision, name) for name in ("wrong_pick", "simple_regret", "significant")}
    if len(final.pulls) <= ARMS_AT_EVERY_STEP:
        by_arm = {
            "estimate": final.estimates,
            "pulls": final.pulls,
            "bias": decision.bias,
            "coverage": decision.coverage,
        }
        at_the_end |= {f"{name}{arm}": value for name in by_arm for arm, value in enumerate(by_arm[name] or ())}
    yield from ((Key(run.index, name, last), _fields(value)) for name, value in at_the_end.items() if value)
    quantiles = {f"regret_q{level}": value for level, value in final.regret_quantiles.items()}
    for name, value in (quantiles | {"regret_median": quantiles["regret_q50"]}).items():
        yield Key(run.index, name, last), [_in_math(final.regret.written(value)), "", *[_in_math(NONE)] * 3]

"""A whole study without Snakemake: the same shards, merged in the same order."""

from collections.abc import Callable, Iterator
from itertools import islice, repeat

from mabreport.analysis.comparison import compare
from mabreport.analysis.reduction import reduce
from mabreport.results.folder import Results, agent_tables, summarise
from mabreport.simulation.recording import Recording, merge
from mabreport.simulation.runner import simulate
from mabreport.simulation.shards import shards
from mabreport.study.model import Study


def evaluate_study(study: Study, mapping: Callable[..., Iterator[Recording]] = map) -> Results:
    """`mapping` may be that of a process pool."""
    experiment = study.experiment
    split = [(agent, shards(experiment, agent)) for agent in study.agents]
    agents, spans = zip(*((agent, span) for agent, spans in split for span in spans), strict=True)
    recordings = mapping(simulate, repeat(experiment), agents, spans)
    reduced = [reduce(experiment, agent, merge(islice(recordings, len(spans)))) for agent, spans in split]
    summary = summarise(study, reduced, compare(experiment, study.agents, study.sweeps, reduced))
    if study.text is not None:
        from mabreport.report import quotes, text

        summary["claims"] = text.Text(quotes.Source(study, reduced)).claims
    return Results(summary, lambda agent, name: agent_tables(experiment, reduced[agent])[name])

"""From one run's recording to its statistics, all in float64."""

from typing import Any

import numpy as np

from mabreport.analysis.checks import evidence
from mabreport.analysis.reduced import QUANTILES, Decision, Final, FirstEpisode, Horizon, Reduced, Statistics
from mabreport.analysis.statistics import describe, estimates, rates
from mabreport.core.experiment import Agent, Experiment
from mabreport.simulation import recording as r
from mabreport.simulation.recording import Recording


def reduce(experiment: Experiment, agent: Agent, recording: Recording) -> Reduced:
    """The statistics and curves of all of a run's episodes, with what its checks will need."""
    statistics = Statistics(
        digest=recording.digest(),
        final=_final(recording),
        horizons=_horizons(experiment, recording),
        first_episode=_first_episode(recording),
        decision=_decision(experiment, recording),
    )
    return Reduced(statistics, _arrays(recording) | dict(evidence(experiment, agent, recording)))


def _arrays(recording: Recording) -> dict[str, Any]:
    finals, first = recording.finals[:, None], recording.first[0]
    moments = {name: recording.curves[:, index] for index, name in enumerate(r.CURVES)}
    moments |= {"estimate": recording.arms[:, r.ESTIMATE], "pulls": recording.arms[:, r.PULLS]}
    moments |= {"second_half_reward": finals[r.LATE_REWARD], "mean_of_arms_pulled": finals[r.MEAN_PULLED]}
    arrays: dict[str, Any] = {
        name + ending: values
        for name in moments
        for ending, values in zip(("", "_std", "_low", "_high"), describe(moments[name], recording.size), strict=True)
    }
    arrays |= {f"first_{name}": first[:, index] for index, name in enumerate(("estimate", "pulls", "total", "mean"))}
    arrays |= {name: getattr(recording, name) for name in ("kept", "batches", "worst_regret", "pulled_in")}
    return arrays | {"overlaid": recording.traces[: r.OVERLAID_EPISODES, 0].copy()}


def _horizons(experiment: Experiment, recording: Recording) -> list[Horizon]:
    moments = recording.curves[np.searchsorted(experiment.grid, experiment.horizons)]
    by_quantity = (estimates(moments[:, quantity], recording.size) for quantity in range(len(r.PAIRED)))
    return list(map(Horizon, experiment.horizons, *by_quantity))


def _final(recording: Recording) -> Final:
    curves, finals = (estimates(moments, recording.size) for moments in (recording.curves[-1], recording.finals))
    quantiles = np.percentile(recording.kept[:, -1, r.REGRET], QUANTILES).tolist()
    return Final(
        mean_reward=curves[r.MEAN_REWARD],
        regret=curves[r.REGRET],
        best_share=curves[r.BEST_SHARE],
        second_half_reward=finals[r.LATE_REWARD],
        mean_of_arms_pulled=finals[r.MEAN_PULLED],
        estimates=estimates(recording.arms[-1, r.ESTIMATE], recording.size),
        pulls=estimates(recording.arms[-1, r.PULLS], recording.size),
        regret_quantiles=dict(zip(map(str, QUANTILES), quantiles, strict=True)),
    )


def _first_episode(recording: Recording) -> FirstEpisode:
    last = recording.first[0, -1]
    return FirstEpisode(
        total_reward=float(last[r.TOTAL].sum()),
        mean_reward=float(recording.kept[0, -1, r.MEAN_REWARD]),
        pulls=last[r.PULLS].astype(int).tolist(),
        estimates=last[r.ESTIMATE].tolist(),
    )


def _decision(experiment: Experiment, recording: Recording) -> Decision:
    episodes = recording.size
    wrong_pick, significant = rates(recording.decisions[[r.WRONG_PICK, r.SIGNIFICANT]], episodes)
    (simple_regret,) = estimates(recording.decisions[r.SIMPLE_REGRET], episodes)
    if experiment.environment.means_move:
        return Decision(wrong_pick, simple_regret, None, None, None)
    biases = zip(estimates(recording.bias, recording.pulled_in), recording.pulled_in, strict=True)
    bias = [estimate if count else None for estimate, count in biases]
    return Decision(wrong_pick, simple_regret, significant, bias, rates(recording.coverage, episodes))

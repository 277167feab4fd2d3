"""All that a build asks of Snakemake beyond the language of rule files."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

_DEFAULT_RATE = (100, 1)
"""Snakemake's limit of jobs per second. Its timer keeps the process idle for a second at exit."""


class Engine:
    """Wraps the `workflow` object of a Snakefile. Make it while that file is being read."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._modifier = workflow, workflow.modifier
        self.is_module: bool = not workflow.modifier.is_main_snakefile()
        self.namespace: str = workflow.globals["__name__"] or ""
        self.is_main_process: bool = workflow.is_main_process
        """False in a cluster job, which reads the Snakefile again."""
        self.configfiles = [Path(path) for path in workflow.config_settings.configfiles]
        self.config_arguments: list[str] = list(workflow.config_settings.config_args or ())
        """Each KEY=VALUE of `--config`, as typed."""

    def located(self, path: str) -> Path:
        """Where a path of the rule files really is, given a module's `prefix:`."""
        return Path(self._modifier.modify_path(path))

    def filter_terminal(self, keep: logging.Filter) -> None:
        """Filter what a real run prints, unless the user asks for detail. Its log file still gets everything."""
        settings = self._workflow.output_settings
        if not (self.is_module or settings.dryrun or settings.verbose or settings.printshellcmds):
            for handler in self._workflow.logger_manager.logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(keep)

    # The rest is known only once Snakemake builds the graph of jobs, when it calls the rules' input functions.

    @property
    def executes(self) -> bool:
        """False for a dry run, `--dag`, `--summary` and the like."""
        return self._workflow.execution_settings is not None and not (self._workflow.dryrun or self._workflow.touch)

    @property
    def reruns_forced(self) -> bool:
        """Whether the command has `--forcerun` or one of its kin."""
        settings = self._workflow.dag_settings
        return bool(settings.forcerun or settings.forceall or settings.forcetargets)

    @property
    def was_killed(self) -> bool:
        """Whether an earlier run left jobs marked as incomplete, which Snakemake will force."""
        return any(Path(".snakemake/incomplete").glob("*"))

    def force(self, outputs: Iterable[Path]) -> None:
        """Rerun the jobs with these outputs. Neither their dates nor deleting them would reach a user's own rule."""
        self._workflow.dag.forcefiles.update(map(str, outputs))

    def forget_files(self) -> None:
        """What Snakemake saw of the disk before we held the lock may have changed."""
        self._workflow.iocache.clear()

    def tune(self) -> None:
        """Keep `run:` jobs in this process, where the pool is, and start local jobs with no limit on their rate.

        A module leaves its host's settings alone. A `shadow:` rule changes the folder, so it needs its own process.
        """
        if not self.is_module:
            self._workflow.execution_settings.use_threads |= not any(r.shadow_depth for r in self._workflow.rules)
            scheduling = self._workflow.scheduling_settings
            limit = scheduling.max_jobs_per_timespan
            if self._workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE:
                scheduling.max_jobs_per_timespan = None

    def scheduled(self) -> dict[str, Callable[[], bool]]:
        """The first output of each job that will run, with a function that tells whether it has finished."""
        dag = self._workflow.dag
        return {str(job.output[0]): partial(dag.finished, job) for job in dag.needrun_jobs() if job.output}

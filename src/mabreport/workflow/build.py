"""What the rule files use: the plan of a study, the inputs of each job, and a way to run its script."""

import atexit
import contextlib
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from mabreport.core.errors import MabreportError, StudyError
from mabreport.core.fingerprint import fingerprint
from mabreport.study.inspection import inspect_policies
from mabreport.study.load import load_study
from mabreport.workflow import planning, publishing, records, staleness, store
from mabreport.workflow.caches import DraftCache
from mabreport.workflow.code import MODULES
from mabreport.workflow.console import Brevity, say
from mabreport.workflow.engine import Engine
from mabreport.workflow.execution import Execution
from mabreport.workflow.launch import LOCKED_VARIABLE, hide_interrupt_traceback
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.receipt import Receipt
from mabreport.workflow.request import read_request
from mabreport.workflow.store import STORE


class Build:
    """One study under one Snakemake command. Making it changes nothing on disk: only a run that executes does."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        hide_interrupt_traceback()
        self._engine, self._brevity = Engine(workflow), Brevity({*MODULES, "exhibit"})
        self._engine.filter_terminal(self._brevity)
        self._plan_variable = f"MABREPORT_PLAN_{self._engine.namespace}"
        self._begun, self._forcing = not self._engine.is_main_process, False
        if self._begun and self._plan_variable in os.environ:  # the study may have changed since the run began
            self.plan = Plan.read(Path(os.environ[self._plan_variable]))
        else:
            with _refusals():
                self._request = read_request(self._engine, config)
                self._cache = DraftCache(self._engine.located(f"{STORE}/"))
                self.plan = self._make_plan()

    def _make_plan(self) -> Plan:
        source, cache, located = self._request.source, self._cache.folder, self._engine.located
        study = inspect_policies(load_study(source, self._request.overrides, cache), cache)
        if {"{", "}"} & set(study.name):
            problem = f"{source}: Snakemake would take the braces in “{study.name}” for a wildcard."
            raise StudyError(f"{problem}\n  Name the results folder with a line such as `name: pilot`.")
        if study.figure_style:
            _check_style_once(study.figure_style, cache)
        return planning.make_plan(study, source, located(f"{STORE}/"), located(f"results/{study.name}/"))

    @property
    def name(self) -> str:
        """Of the study's folder in results/."""
        return self.plan.study.name

    def outputs_of(self, rule: str) -> Callable[[Any], list[str]]:
        """An input function: those outputs of `rule` that the job takes."""

        def paths(wildcards: Any) -> list[str]:
            self._begin()
            names = [f"{STORE}/{job.file}" for job in self.plan.needed(self._job(wildcards), rule)]
            # A date means nothing to a file that is named by its key. But a forced rerun stops at an ancient input.
            return names if self._forcing else list(ancient(names))

        return paths

    def minutes(self, wildcards: Any) -> int:
        """The time to ask a cluster for, with room for a slow node."""
        self._begin()
        return math.ceil(10 + 10 * planning.seconds(self.plan, self._job(wildcards)) / 60)

    def announce(self) -> None:
        """Say how much there is to do, and show progress from now on."""
        self._execution.announce(self._engine.scheduled())

    def script(self, name: str, wildcards: Any, log: Any) -> None:
        """Run the job through scripts/NAME in a warm worker."""
        assert name == f"{self._job(wildcards).rule}.py"
        self._execution.do(self._job(wildcards), Path(log[0]))

    def confirm(self, output: Any, log: Any) -> None:
        """Fail unless `render` has written this figure or table."""
        name, written = Path(output[0]).relative_to(self.plan.folder), Receipt.read(self.plan).files
        Path(log[0]).write_text(f"{name} is {written.get(str(name), 'not in the results')}\n", "utf-8")
        if str(name) not in written and not (self.plan.folder / name).exists():
            beside = ", ".join(Path(other).name for other in written if Path(other).parent == name.parent) or "nothing"
            hint = " PDF figures need `pdf: true` in the study." if name.suffix == ".pdf" else ""
            self._execution.fail(f"The study makes no {output[0]}.{hint}\n  In that folder it makes {beside}.")

    def _job(self, wildcards: Any) -> Job:
        name = wildcards.get("agent") or wildcards.get("key", self.plan.render.key)  # render's outputs have plain names
        return self.plan.jobs[name.rpartition(".")[2]]

    @cached_property
    def _execution(self) -> Execution:
        execution = Execution(self.plan, self._brevity)
        atexit.register(execution.close)
        return execution

    def _begin(self) -> None:
        """Called as Snakemake builds the graph of jobs, which is when it first shows whether any will be run."""
        if self._begun:
            return
        self._begun, plan = True, self.plan
        held_by_caller = LOCKED_VARIABLE in os.environ  # and that caller will read the store
        with _refusals():
            if self._engine.executes:
                self._execution.stop_on_interrupt()
                if not held_by_caller:
                    _hold_until_exit(plan.store.resolve())
                    self._engine.forget_files()
            records.refuse_anothers_results(plan, partial(load_study, cache=self._cache.folder))
            if unfinished := staleness.unfinished(plan, thorough=held_by_caller):
                publishing.refuse_to_overwrite(plan.folder, publishing.ALWAYS_WRITTEN, plan.store)
            self._force(unfinished)
            if self._engine.executes:
                self._start({job.rule for job in unfinished})

    def _force(self, unfinished: list[Job]) -> None:
        """Snakemake builds what is missing. It has to be told of results that are stale and files that are damaged."""
        plan, engine = self.plan, self._engine
        self._forcing = engine.reruns_forced
        if unfinished:
            engine.force([plan.output(plan.render)])
            any_damaged = any(plan.output(job).exists() for job in unfinished if job is not plan.render)
            self._forcing |= any_damaged or engine.was_killed
        if self._forcing:
            engine.force(map(plan.output, staleness.damaged(plan)))

    def _start(self, rules: set[str]) -> None:
        """The first writes of a run. Workers start to import what these rules need."""
        plan = self.plan
        plan.write()
        atexit.register(self._conclude)
        self._execution.pool.warm_up(rules)
        os.environ[self._plan_variable] = str(plan.path)
        plan.problems.unlink(missing_ok=True)
        records.remember(plan, trial=bool(self._request.overrides))
        self._cache.keep()
        self._engine.tune()

    def _conclude(self) -> None:
        if self._execution.conclude() and not self._engine.is_module and not self._brevity.failing:
            os._exit(1)  # the target was a file of the results, so `check` has not run


_held: dict[Path, contextlib.ExitStack] = {}


def _hold_until_exit(where: Path) -> None:
    """Two modules of one workflow may share a store."""
    if where not in _held:
        _held[where] = contextlib.ExitStack()
        _held[where].enter_context(store.lock(where))
        atexit.register(_held[where].close)


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    """End the process with the message alone. Snakemake would add a traceback to any exception."""
    try:
        yield
    except (MabreportError, OSError) as error:
        say([str(error)])
        sys.exit(1)


def _check_style_once(style: str, cache: Path) -> None:
    """Before anything is simulated. It needs matplotlib, which a build with no change must not wait for."""
    if not (checked := cache / f"{fingerprint(style)}.style").exists():
        from mabreport.exhibits.style import check_style

        check_style(style)
        checked.touch()

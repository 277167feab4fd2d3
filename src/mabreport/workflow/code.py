"""Which code and which packages each rule's output depends on, beyond what its inputs already do."""

from functools import cache

from mabreport import bundle
from mabreport.core.fingerprint import code_fingerprint, fingerprint
from mabreport.core.versions import version
from mabreport.simulation import code_key
from mabreport.study.model import Run

_STAGES = ("analysis", "core", "exhibits", "results", "sections", "study", "stages.py", "workflow/products.py")
"""A section holds a topic's numbers and figures together. Policies and rewards count through each simulation's key."""

MODULES = {
    "simulate": ("workflow/store.py",),
    "reduce": _STAGES,
    "compare": _STAGES,
    "plot": _STAGES,
    "overview": (*_STAGES, "report"),  # figures name the agents that the text does
    "render": ("bundle.py", "workflow"),
    "check": (),
}
PACKAGES = {
    "simulate": ("numpy", "numba"),
    "reduce": ("scipy",),
    "plot": ("matplotlib",),
    "overview": ("matplotlib",),
    "render": (
        *("markdown-it-py", "mdit-py-plugins", "emoji", "math-core", "latex2mathml", "bibtexparser", "citeproc-py"),
        *("pylatexenc", "ruamel.yaml"),
    ),
}


def job_code(rule: str, run: Run | None) -> str:
    """The fingerprint of all that a job of this rule executes. A simulation's depends on the run."""
    if rule == "simulate" and run:
        return fingerprint(_rule_code(rule), code_key(run.experiment, run.agent))
    return fingerprint(_rule_code(rule), bundle.templates()) if rule == "render" else _rule_code(rule)


@cache
def _rule_code(rule: str) -> str:
    script = (bundle.SCRIPTS / f"{rule}.py").read_text("utf-8")
    return fingerprint(script, code_fingerprint(*MODULES[rule]), list(map(version, PACKAGES.get(rule, ()))))

"""Which code and which packages each rule's output depends on, beyond what its inputs already do."""

from mabreport import bundle
from mabreport.core.fingerprint import ENGINE, code_fingerprint, fingerprint

_ANALYSIS = ("analysis", "core/notation.py", "workflow/products.py")
_FIGURES = ("exhibits", "sections", "results", "stages.py", "core/spreadsheet.py", "study")

MODULES = {
    "simulate": (*ENGINE, "workflow/store.py"),
    "reduce": _ANALYSIS,
    "compare": _ANALYSIS,
    "plot": _FIGURES,
    "overview": _FIGURES,
    "render": ("bundle.py", "report", "core/versions.py", "workflow"),
    "check": (),
}
PACKAGES = {
    "simulate": ("numpy", "numba"),
    "reduce": ("scipy",),
    "plot": ("matplotlib",),
    "overview": ("matplotlib",),
    "render": ("latex2mathml", "markdown-it-py", "mdit-py-plugins", "pylatexenc", "ruamel.yaml"),
}


def rule_code(rule: str) -> str:
    script = (bundle.SCRIPTS / f"{rule}.py").read_text("utf-8")
    return fingerprint(script, code_fingerprint(*MODULES[rule]), bundle.templates() if rule == "render" else None)

"""Where the workflow, templates and studies are: inside an installed package, or around a checkout's `src`."""

from mabreport.core.fingerprint import PACKAGE

ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent.parent
SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "profiles"
SCRIPTS = ROOT / "scripts"
STUDIES = ROOT / "config"
TEMPLATES = ROOT / "report"


def templates() -> dict[str, str]:
    paths = sorted(path for path in TEMPLATES.glob("[!.]*") if path.suffix in (".j2", ".css"))
    return {path.name: path.read_text("utf-8") for path in paths}

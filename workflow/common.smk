"""Reads the study and plans its jobs. A job's key is a fingerprint of all that it depends on, and names its output."""

import gc
import sys
from pathlib import Path

# In a checkout, use the library beside this file, even if another copy is installed.
if (SOURCE := Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent / "src").is_dir():
    sys.path.insert(0, str(SOURCE))

gc.freeze()  # or the imports below make Python search Snakemake's own objects for garbage, again and again

from mabreport.workflow.build import Build

BUILD = Build(workflow, config)

"""Reads the study and plans its jobs. Files are named by keys, so their dates mean nothing."""

import sys
from pathlib import Path

# In a checkout, use the library beside this file, even if another copy is installed.
if (SOURCE := Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent / "src").is_dir():
    sys.path.insert(0, str(SOURCE))

from mabreport.workflow import lifecycle, planning

settings = workflow.config_settings
PLAN = lifecycle.begin(settings.configfiles, settings.config, workflow.is_main_process)


wildcard_constraints:
    key="[0-9a-f]+",


def needs(wildcards):
    return ancient(list(map(str, PLAN.inputs(PLAN.jobs[wildcards.key]))))


def simulation_minutes(wildcards):
    return planning.runtime(PLAN, wildcards.key)

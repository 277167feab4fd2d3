"""Snakemake's command line, as `mabreport run` starts it."""

import gc

from mabreport.workflow.launch import hide_interrupt_traceback

hide_interrupt_traceback()
gc.disable()  # imports leave no garbage, and looking for it takes a sixth of their time

from snakemake.cli import main  # noqa: E402

gc.freeze()
gc.enable()
main()

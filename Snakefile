"""Builds results/STUDY/report.html. `snakemake --cores 4 [--configfile STUDY.yaml]`"""


include: "workflow/common.smk"


rule all:
    input:
        ancient(str(PLAN.check.output)),
    default_target: True


include: "workflow/agent.smk"
include: "workflow/study.smk"


onstart:
    lifecycle.announce(PLAN)

"""Builds results/STUDY/report.html. `snakemake --cores 4 [--configfile STUDY.yaml]`"""


include: "workflow/common.smk"


rule all:
    input:
        report=f"results/{BUILD.name}/report.html",
        verdict=ancient(f".mabreport/check/{BUILD.plan.check.key}.npz"),
    default_target: True


include: "workflow/agent.smk"
include: "workflow/study.smk"


onstart:
    BUILD.announce()

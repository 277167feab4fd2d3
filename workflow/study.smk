"""Across agents: compare → overview → render → check."""


rule compare:
    """Verdicts, and the ranking."""
    input:
        needs,
    output:
        ".mabreport/compare/{key}.npz",
    log:
        ".mabreport/logs/compare/{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=30,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/compare.py" {wildcards.key} > {log}'


rule overview:
    """The figures across agents."""
    input:
        needs,
    output:
        ".mabreport/overview/{key}.npz",
    log:
        ".mabreport/logs/overview/{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/overview.py" {wildcards.key} > {log}'


rule render:
    """The results folder. It is no declared output, or Snakemake would delete it before a job that may fail."""
    input:
        needs,
    output:
        ".mabreport/render/{key}.npz",
    log:
        ".mabreport/logs/render/{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=30,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/render.py" {wildcards.key} > {log}'


rule check:
    """Fails if a check or a claim has."""
    input:
        needs,
    output:
        ".mabreport/check/{key}.npz",
    log:
        ".mabreport/logs/check/{key}.log",
    localrule: True
    resources:
        mem_mb=200,
        runtime=5,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/check.py" {wildcards.key} > {log}'

"""For each agent: simulate → reduce → plot."""


rule simulate:
    """One shard of an agent's episodes."""
    output:
        ".mabreport/simulate/{key}.npz",
    log:
        ".mabreport/logs/simulate/{key}.log",
    resources:
        mem_mb=1000,
        runtime=simulation_minutes,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/simulate.py" {wildcards.key} > {log}'


rule reduce:
    """Statistics in float64, and the float16 demonstration."""
    input:
        needs,
    output:
        ".mabreport/reduce/{key}.npz",
    log:
        ".mabreport/logs/reduce/{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
        runtime=10,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/reduce.py" {wildcards.key} > {log}'


rule plot:
    """The agent's figures and curves."""
    input:
        needs,
    output:
        ".mabreport/plot/{key}.npz",
    log:
        ".mabreport/logs/plot/{key}.log",
    localrule: True
    resources:
        mem_mb=500,
        runtime=10,
    conda:
        "../environment.yml"
    shell:
        '"$MABREPORT_PYTHON" "$MABREPORT_SCRIPTS/plot.py" {wildcards.key} > {log}'

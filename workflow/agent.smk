"""For each agent, such as each ε, in each environment: simulate → reduce → plot."""


rule simulate:
    """One shard of an agent's episodes."""
    output:
        recording=".mabreport/simulate/{agent}.{key}.npz",
    log:
        ".mabreport/logs/simulate/{agent}.{key}.log",
    resources:
        mem_mb=1000,
        runtime=BUILD.minutes,
    run:
        BUILD.script("simulate.py", wildcards, log)


rule reduce:
    """The agent's statistics in float64, and the float16 demonstration."""
    input:
        recordings=BUILD.outputs_of("simulate"),
    output:
        statistics=".mabreport/reduce/{agent}.{key}.npz",
    log:
        ".mabreport/logs/reduce/{agent}.{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
    run:
        BUILD.script("reduce.py", wildcards, log)


rule plot:
    """The agent's figures and curves."""
    input:
        statistics=BUILD.outputs_of("reduce"),
    output:
        figures=".mabreport/plot/{agent}.{key}.npz",
    log:
        ".mabreport/logs/plot/{agent}.{key}.log",
    localrule: True
    resources:
        mem_mb=500,
    run:
        BUILD.script("plot.py", wildcards, log)

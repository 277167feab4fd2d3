"""For each agent, such as each ε, in each environment: simulate → reduce → plot.

{agent} is the agent's name and then the job's key, as in epsilon-greedy-epsilon-0.25.3cd220fbece0b79b7d78. Were they
two wildcards, `--dag` would show the name on the first job only.
"""


rule simulate:
    """One shard of an agent's episodes."""
    output:
        recording=".mabreport/simulate/{agent}.npz",
    log:
        ".mabreport/logs/simulate/{agent}.log",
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
        statistics=".mabreport/reduce/{agent}.npz",
    log:
        ".mabreport/logs/reduce/{agent}.log",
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
        figures=".mabreport/plot/{agent}.npz",
    log:
        ".mabreport/logs/plot/{agent}.log",
    localrule: True
    resources:
        mem_mb=500,
    run:
        BUILD.script("plot.py", wildcards, log)

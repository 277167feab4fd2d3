"""Across agents: compare → overview → render → check."""


rule compare:
    """The verdicts, and each environment's ranking."""
    input:
        statistics=BUILD.outputs_of("reduce"),
    output:
        comparison=".mabreport/compare/{key}.npz",
    log:
        ".mabreport/logs/compare/{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
    run:
        BUILD.script("compare.py", wildcards, log)


rule overview:
    """The figures across the agents of one environment, or across environments."""
    input:
        statistics=BUILD.outputs_of("reduce"),
        comparison=BUILD.outputs_of("compare"),
    output:
        figures=".mabreport/overview/{key}.npz",
    log:
        ".mabreport/logs/overview/{key}.log",
    localrule: True
    resources:
        mem_mb=1000,
    run:
        BUILD.script("overview.py", wildcards, log)


rule render:
    """The results folder. update() keeps the last good results if this job fails."""
    input:
        statistics=BUILD.outputs_of("reduce"),
        agent_figures=BUILD.outputs_of("plot"),
        comparison=BUILD.outputs_of("compare"),
        overview_figures=BUILD.outputs_of("overview"),
    output:
        receipt=f".mabreport/render/{BUILD.plan.render.key}.npz",
        report=update(f"results/{BUILD.name}/report.html"),
        summary=update(f"results/{BUILD.name}/results.json"),
        latex=update(f"results/{BUILD.name}/values.tex"),
    log:
        f".mabreport/logs/render/{BUILD.plan.render.key}.log",
    localrule: True
    resources:
        mem_mb=1000,
    run:
        BUILD.script("render.py", wildcards, log)


rule exhibit:
    """Makes a figure or table across agents a target. Only render, which writes them, knows which there are."""
    input:
        report=f"results/{BUILD.name}/report.html",
    output:
        exhibit=update(f"results/{BUILD.name}/{{exhibit}}"),
    log:
        f".mabreport/logs/exhibit/{BUILD.name}/{{exhibit}}.log",
    wildcard_constraints:
        exhibit=r"(figures|tables)/.+\.(csv|pdf|svg|tex)",
    localrule: True
    run:
        BUILD.confirm(output, log)


rule check:
    """Fails if a check or a claim has."""
    input:
        receipt=BUILD.outputs_of("render"),
    output:
        verdict=".mabreport/check/{key}.npz",
    log:
        ".mabreport/logs/check/{key}.log",
    localrule: True
    run:
        BUILD.script("check.py", wildcards, log)

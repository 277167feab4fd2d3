# snakemake --profile profiles/slurm, or mabreport run --slurm. Only simulation is submitted.
executor: slurm
jobs: 200
local-cores: 4
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
latency-wait: 60
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime]
scheduler: greedy  # the default one starts a solver for every job

# snakemake --profile profiles/slurm, or mabreport run --slurm. Only simulation is submitted.
# The plugin asks after jobs every 40 seconds or less often, as a shared cluster expects.
executor: slurm
jobs: 200
local-cores: 4
latency-wait: 60

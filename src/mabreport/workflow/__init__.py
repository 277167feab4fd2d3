"""What the Snakemake workflow stands on: the plan of jobs, their sealed files, and the publishing of results."""

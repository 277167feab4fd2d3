"""What the Snakemake workflow stands on. `build.Build` is what the rule files use, and a good place to start."""

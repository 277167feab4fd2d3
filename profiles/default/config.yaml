# The workflow holds a lock of its own, which ends with its process. So a killed run needs no unlocking.
nolock: true
rerun-incomplete: true
# A file's name is a fingerprint of all that it depends on, so Snakemake's other triggers could only repeat work.
rerun-triggers: [mtime]
scheduler: greedy  # the default one starts a solver for every job

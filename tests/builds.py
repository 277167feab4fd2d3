"""For tests that drive the workflow: which jobs a command ran, and builds that are stopped midway."""

import os
import re
import subprocess
import time
from collections import Counter

from helpers import command

READS_ITS_ARM = """class P:
    ARM = int(open("arm.txt").read())

    def choose(self):
        return self.ARM

    def update(self, arm, reward):
        pass
"""
"""An interpreted policy with a data file."""


def jobs_in(output):
    """The jobs that Snakemake set out to run, by rule."""
    table = re.search(r"(?s)Job stats:\n(.*?)\ntotal", output)
    rows = re.findall(r"(?m)^(\w+) +(\d+)$", table[1]) if table else []
    return Counter({rule: int(count) for rule, count in rows if rule not in ("all", "study")})


def start(folder, *arguments):
    """Runs a module in a session of its own. What it prints goes to the file `.log`."""
    with (log := folder / f"{time.monotonic_ns()}.out").open("w") as file:
        process = subprocess.Popen(command(*arguments), cwd=folder, stdout=file, stderr=file, start_new_session=True)
    process.log = log
    return process


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def stop(process, how):
    """Signals the whole process group, as a terminal does."""
    os.killpg(process.pid, how)
    process.wait(60)

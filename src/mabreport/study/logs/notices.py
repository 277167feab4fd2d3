"""What a command tells its user about a study's logs."""

from mabreport.core.notation import counted
from mabreport.study.model import Study


def left_out(study: Study) -> list[str]:
    """A sentence for each log that has blank rewards."""
    logs = {each.tally_file: each for each in study.environments if each.blank_rows}
    return [
        f"{each.settings['file']}: left out {counted(each.blank_rows, 'row')} whose reward is blank."
        for each in logs.values()
    ]


def published_tallies(study: Study) -> list[str]:
    """A sentence for each tally file that a snapshot of this study holds."""
    logs = {each.tally_file: each.settings["file"] for each in study.environments if each.tally_file}
    return [
        f"The snapshot publishes {tally}: the arms' names, and how often each arm paid each reward. "
        f"It does not hold {log}."
        for tally, log in logs.items()
    ]

"""Reads a study file, with every file that it names, into a `Study`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mabreport.core.experiment import Json
from mabreport.study import schema
from mabreport.study.agents import read_runs
from mabreport.study.authors import names_several
from mabreport.study.environments import read_environments
from mabreport.study.files import NamedFiles
from mabreport.study.logs import Logs
from mabreport.study.model import Study
from mabreport.study.published import with_published
from mabreport.study.reader import Document, Location, read_document
from mabreport.study.schema import shown, validated
from mabreport.study.text import read_text

Source = str | os.PathLike[str] | Mapping[str, Any]


def load_study(source: Source, overrides: Mapping[str, Any] | None = None, cache: Path | None = None) -> Study:
    """Read a study from its file, or from a mapping whose paths are relative to the current folder.

    `overrides` replace top-level keys, and their strings are read as the file's are. The tallies of logs are kept in
    the folder `cache`, so that each log is read once for each edit.
    """
    if isinstance(source, Mapping):
        name, folder, document = "study", Path(), Document("study", dict(source))
    else:
        path = Path(source)
        name, folder, document = path.stem.strip(". ") or "study", path.parent, read_document(path)
    if not isinstance(document.data, dict):
        raise document.error((), f"is {shown(document.data)}", "Give at least `environment:` and `agents:`.")
    document.override(overrides or {})
    settings, files = validated(schema.STUDY, document.data, document, ()), NamedFiles(folder, document)
    logs = Logs(files, cache)

    settings["authors"] = [_author(author, document, ("authors", i)) for i, author in enumerate(settings["authors"])]
    environments = read_environments(settings, logs, document)
    runs, text = read_runs(settings, environments, files), read_text(settings, files)
    templates, style = dict[str, str](), None
    if settings["templates"]:
        settings["templates"], templates = files.read_templates(settings["templates"], ("templates",))
    if settings["figure_style"]:
        if "pdf" in document.data and not settings["pdf"] and "pdf" not in document.overridden:
            raise document.error(("pdf",), "is false, but figure_style styles only PDF figures", "Remove one of them.")
        settings["figure_style"], style = files.read(settings["figure_style"], ("figure_style",))
        settings["pdf"] = settings["pdf"] or "pdf" not in document.data
    study = Study(
        settings["name"] or name, settings, environments, runs, text, templates, style, tallies=logs.tally_files
    )
    return with_published(study, document)


def _author(author: Any, document: Document, location: Location) -> str | Json:
    given = author if isinstance(author, dict) else {"name": author}
    fields = {key: value for key, value in validated(schema.AUTHOR, given, document, location).items() if value}
    if ("name" in fields) == ("family" in fields) or {"name", "given"} <= fields.keys():
        raise document.error(location, f"is {shown(author)}", "Give a name, or `family:` and `given:`.")
    if isinstance(author, str) and names_several(author):
        remedy = "List each author apart, as in [One Name, Other Name], or give `family:` and `given:`, or `name:`."
        raise document.error(location, f"is {shown(author)}, which could be one author or several", remedy)
    return fields if isinstance(author, dict) else str(fields["name"])

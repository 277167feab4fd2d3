"""A snapshot's citation as plain text, BibTeX, CFF and the tags that reference managers read."""

import json
import re
import unicodedata

from mabreport.core.experiment import Json
from mabreport.core.notation import listed
from mabreport.exhibits.latex import latex_text
from mabreport.snapshot.licences import cff_licence
from mabreport.study.authors import full_name, name_parts

_CFF_KEYS = {
    "family": "family-names",
    "given": "given-names",
    "name": "name",
    "affiliation": "affiliation",
    "orcid": "orcid",
}


def citation(settings: Json, identifier: str, today: str) -> Json:
    """The `id` and `date` of a study's snapshot, with its citation as `text`, `bibtex`, `cff` and `tags`."""
    work = settings | {"id": identifier, "date": settings["date"] or today}
    forms = {"text": _text(work), "bibtex": _bibtex(work), "cff": _cff(work), "tags": _tags(work)}
    return {"id": identifier, "date": work["date"]} | forms


def _text(work: Json) -> str:
    authors, title = listed(list(map(full_name, work["authors"])), most=200), work["title"]
    parts = [f"{authors} ({work['date'][:4]}).", title + "." * (title[-1] not in ".?!。？！")]
    parts.append(f"mabreport snapshot {work['id']}, {work['date']}.")
    parts += [f"Licence: {work['license']}."] if work["license"] else []
    return " ".join(parts + ([f"https://doi.org/{work['doi']}"] if work["doi"] else [])) + "\n"


def _bibtex_name(author: str | Json) -> str:
    """Braces keep a name whole where BibTeX would split it."""
    parts = name_parts(author)
    words = [latex_text(parts[key]) for key in ("name", "family", "given") if key in parts]
    return ", ".join(f"{{{word}}}" if len(words) == 1 or re.search(r"(?i),|\band\b", word) else word for word in words)


def _bibtex(work: Json) -> str:
    first = name_parts(work["authors"][0])
    stem = re.sub(r"^the |[^a-z]", "", unicodedata.normalize("NFKD", first.get("family") or first["name"]).lower())
    fields = {
        "author": " and ".join(map(_bibtex_name, work["authors"])),
        "title": f"{{{latex_text(work['title'])}}}",
        "year": work["date"][:4],
        "date": work["date"],
        "howpublished": f"{{mabreport}} snapshot {work['id']}",
        "doi": work["doi"],
        "note": work["license"] and f"Licence: {latex_text(work['license'])}",
    }
    lines = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items() if value)
    return f"@misc{{{stem[:20] or 'study'}{work['date'][:4]}-{work['id']},\n{lines}}}\n"


def _cff(work: Json) -> str:
    def line(key: str, value: str) -> str:
        return f"{key}: {json.dumps(value, ensure_ascii=False)}"

    def entry(author: str | Json) -> str:
        parts = name_parts(author)
        parts = parts | ({"orcid": f"https://orcid.org/{parts['orcid']}"} if "orcid" in parts else {})
        keys = [key for key in _CFF_KEYS if key in parts and not (key == "affiliation" and "name" in parts)]
        return "  - " + "\n    ".join(line(_CFF_KEYS[key], parts[key]) for key in keys)

    spdx = cff_licence(work["license"])
    terms = f" Licence: {work['license']}" if work["license"] and not spdx else ""
    fields = {
        "cff-version": "1.2.0",
        "message": f"Please cite this mabreport snapshot with its version, which is its id.{terms}",
        "type": "dataset",
        "title": work["title"],
        "version": work["id"],
        "date-released": work["date"],
        "doi": work["doi"],
        "license": spdx,
    }
    lines = [line(key, value) for key, value in fields.items() if value]
    return "\n".join([*lines, "authors:", *dict.fromkeys(map(entry, work["authors"])), ""])


def _tags(work: Json) -> list[tuple[str, str]]:
    people = map(name_parts, work["authors"])
    tags = [
        ("citation_title", work["title"]),
        *(("citation_author", ", ".join(p[key] for key in ("name", "family", "given") if key in p)) for p in people),
        ("citation_publication_date", work["date"].replace("-", "/")),
        ("citation_technical_report_institution", "mabreport snapshot"),  # without it, Zotero sees no report
        ("citation_technical_report_number", work["id"]),
        ("citation_doi", work["doi"]),
        ("DC.rights", work["license"]),
    ]
    return [(name, content) for name, content in tags if content]

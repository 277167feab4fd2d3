"""Reads the works in a BibTeX file, as the CSL data that a citation style formats."""

import logging
import re
from difflib import get_close_matches

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names
from bibtexparser.model import Entry
from pylatexenc.latex2text import LatexNodes2Text

from mabreport.core.errors import TextError
from mabreport.core.experiment import Json
from mabreport.study.text import Bibliography

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # a broken entry is an error once it is cited

_TYPES = {
    "article": "article-journal",
    **dict.fromkeys(("book", "proceedings", "manual", "booklet"), "book"),
    **dict.fromkeys(("inproceedings", "conference"), "paper-conference"),
    **dict.fromkeys(("incollection", "inbook"), "chapter"),
    **dict.fromkeys(("phdthesis", "mastersthesis", "thesis"), "thesis"),
    **dict.fromkeys(("techreport", "report"), "report"),
}
_FIELDS = {
    "title": ("title",),
    "container-title": ("journal", "journaltitle", "booktitle"),
    "publisher": ("publisher", "school", "institution", "organization", "howpublished", "note"),
    "publisher-place": ("address", "location"),
    "volume": ("volume",),
    "issue": ("number",),
    "edition": ("edition",),
    "page": ("pages",),
}
"""Each CSL variable comes from the first of these fields that an entry has."""
_GENRES = {"phdthesis": "PhD thesis", "mastersthesis": "Master's thesis"}


class Library:
    """A fault in an entry matters only if the entry is cited."""

    def __init__(self, bibliography: Bibliography) -> None:
        self._name, parsed = bibliography.name, parse_string(bibliography.bibtex, parse_stack=[])
        self._entries = {entry.key: entry for entry in parsed.entries}
        self._broken = {
            found[1]: (block.start_line or 0) + 1
            for block in parsed.failed_blocks
            if (found := re.match(r"@\w+\s*[{(]\s*([^\s,]+)", block.raw or ""))
            and block.raw != getattr(self._entries.get(found[1]), "raw", None)  # an exact copy does no harm
        }
        self._strings: dict[str, str] = {}
        for string in parsed.strings:
            self._strings[string.key.lower()] = self._value(string.value)

    def has(self, key: str) -> bool:
        return key in self._entries or key in self._broken

    def work(self, key: str) -> Json:
        """The entry with this key, as CSL data."""
        if key in self._broken:
            where = f"{self._name}, line {self._broken[key]}"
            raise TextError(f"the entry {key} ({where}) repeats a key or a field, or lacks a brace or a comma.")
        if key not in self._entries:
            close = get_close_matches(key, self._entries, 1)
            raise TextError(f"{self._name} has no entry {key}.{f' Did you mean {close[0]}?' if close else ''}")
        try:
            return self._as_csl(self._entries[key])
        except ValueError as error:
            where = f"{self._name}, line {(self._entries[key].start_line or 0) + 1}"
            raise TextError(f"the entry {key} ({where}) cannot be read: {error}") from error

    def _as_csl(self, entry: Entry) -> Json:
        fields, kind = self._fields(entry), entry.entry_type.lower()
        if parent := self._entries.get(fields.get("crossref", "")):
            inherited = self._fields(parent)
            fields = {"booktitle": inherited.get("title", "")} | inherited | fields
        if not fields.keys() & {"title", "author", "editor"}:
            raise ValueError("it has no title and no author.")
        work: Json = {"type": _TYPES.get(kind, "article"), "genre": _GENRES.get(kind)}
        for variable, names in _FIELDS.items():
            work[variable] = next((_plain(fields[name]) for name in names if name in fields), None)
        work["page"] = work["page"] and re.sub(r"\s*[–—-]+\s*", "-", work["page"])
        if work["type"] == "report":
            work["number"] = work.pop("issue")
        work["DOI"] = re.sub(r"^.*doi\.org/|\\", "", fields.get("doi", ""))
        work["URL"] = fields.get("url", "").replace("\\", "")
        if "eprint" in fields and "arxiv" in f"{fields.get('archiveprefix')}{fields.get('eprinttype')}".lower():
            work["URL"] = work["URL"] or f"https://arxiv.org/abs/{fields['eprint']}"
        work |= {role: _names(fields[role]) for role in ("author", "editor") if role in fields}
        if year := _plain(fields.get("year") or fields.get("date", "")[:4]):
            work["issued"] = {"date-parts": [[int(year)]]} if year.isdecimal() else {"literal": year}
        return {variable: value for variable, value in work.items() if value}

    def _fields(self, entry: Entry) -> dict[str, str]:
        return {field.key.lower(): value for field in entry.fields if (value := self._value(str(field.value)))}

    def _value(self, typed: str) -> str:
        """A value is parts joined by #, each in braces or quotes, or the name of an @string."""
        parts, depth, quoted = [""], 0, False
        for previous, char in zip(" " + typed, typed, strict=False):
            depth += (char == "{") - (char == "}") if previous != "\\" else 0
            quoted ^= char == '"' and depth == 0 and previous != "\\"
            if char == "#" and depth == 0 and not quoted:
                parts.append("")
            else:
                parts[-1] += char
        stripped = (part.strip() for part in parts)
        joined = "".join(p[1:-1] if p.startswith(("{", '"')) else self._strings.get(p.lower(), p) for p in stripped)
        return " ".join(joined.split())


def _names(typed: str) -> list[Json]:
    names: list[Json] = []
    for name in split_multiple_persons_names(typed):
        if name == "others" and names:
            return names + [{"family": "others"}] * max(4 - len(names), 1)  # from four names on, the style says et al.
        parts = parse_single_name_into_parts(name)
        roles = {"given": parts.first, "non-dropping-particle": parts.von, "family": parts.last, "suffix": parts.jr}
        names.append({role: _plain(" ".join(words)) for role, words in roles.items() if words})
    return names


def _plain(latex: str) -> str:
    """In a field, % and & are meant as they stand."""
    latex = re.sub(r"\\url\{(.*?)\}", lambda url: url[1].replace("~", "%7E"), latex)
    return str(LatexNodes2Text().latex_to_text(re.sub(r"(?<!\\)[%&]", r"\\\g<0>", latex))).strip()

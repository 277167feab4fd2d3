"""Tells people from organisations, for citations."""

import re

from mabreport.core.experiment import Json

_PARTICLES = "da|das|de|del|della|den|der|di|dos|du|la|le|ten|ter|van|von|zu"
_GROUPS = (
    "the|of|for|and|academy|agency|association|cent(er|re)|class|collaboration|college|committee|company|consortium|"
    "contributors|corp|corporation|council|department|developers|foundation|gmbh|group|inc|institut\\w*|labs?|"
    "laborator\\w+|llc|ltd|organi[sz]ation|project|research|school|society|team|universi\\w+"
)


def name_parts(author: str | Json) -> Json:
    """`family` and `given` for a person, `name` for anyone else.

    A plain string counts as a person only if it reads like "Given Family" or "Family, Given". Any other is kept whole.
    """
    if not isinstance(author, str):
        return author
    words = author.replace(",", " ").split()
    named = all(word[0].isupper() or re.fullmatch(_PARTICLES, word) for word in words)
    if not named or not 2 <= len(words) <= 5 or re.search(rf"(?i)\b({_GROUPS}|jr|sr)\b|[^\w\s.,'’-]|[\d_]", author):
        return {"name": author}
    match = re.fullmatch(r"(?P<family>[^,]+), ?(?P<given>[^,]+)", author) or re.fullmatch(
        rf"(?P<given>[^,]+?) (?P<family>(({_PARTICLES}) )*[^\s,]+)", author
    )
    return {"family": match["family"], "given": match["given"]} if match else {"name": author}


def names_several(author: str) -> bool:
    """Whether one string could be a list of people."""
    pieces = re.split(r",? (?:and|&) |[,;] ?", author)
    return len(pieces) > 1 and all("family" in name_parts(piece) for piece in pieces)


def full_name(author: str | Json) -> str:
    """The name as it is read out: given names first."""
    parts = name_parts(author)
    return " ".join(parts[key] for key in ("name", "given", "family") if key in parts)

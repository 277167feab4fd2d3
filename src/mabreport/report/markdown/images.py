"""Images as addresses that hold their content, so that the page stays one file."""

import base64
import re
from collections.abc import Iterator
from urllib.parse import unquote, unquote_to_bytes
from xml.etree import ElementTree

from mabreport.core.errors import TextError
from mabreport.study.text import AuthorText
from mabreport.study.text.images import image_name

_SIGNATURES = {
    "png": rb"\x89PNG\r\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi[fs]",
    "bmp": rb"BM....\0\0\0\0",
}
_SVG = "{http://www.w3.org/2000/svg}svg"
_OUTSIDE_STYLE = re.compile(r"""@import|url\(\s*+["']?+(?!#|data:)""", re.IGNORECASE)


def embedded(address: str, text: AuthorText) -> str:
    """The `data:` address of an image that the text shows, which is a local file or is written out in the text."""
    shown = "in the text" if address.startswith("data:") else unquote(address)
    try:
        content = _content(address, text)
        return f"data:image/{_format(content)};base64,{base64.b64encode(content).decode()}"
    except ValueError as error:
        raise TextError(f"the image {shown} {error}.") from error


def _content(address: str, text: AuthorText) -> bytes:
    if address.startswith("data:"):
        header, _, data = address.partition(",")
        try:
            return base64.b64decode(unquote(data)) if header.endswith(";base64") else unquote_to_bytes(data)
        except ValueError as error:
            raise ValueError("is not valid base64") from error
    if address.startswith("attachment:"):
        raise ValueError("is inside a notebook. Save it as a file, and give that file's path")
    name = image_name(address, text.name)
    if name not in text.images.contents:
        raise ValueError(text.images.faults.get(name, "needs a path that is typed out in the text, outside any braces"))
    return text.images.contents[name]


def _format(content: bytes) -> str:
    for name, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return name
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError("is not a PNG, JPEG, GIF, WebP, AVIF, BMP or SVG picture") from error
    if root.tag != _SVG:
        raise ValueError('is not an SVG picture that starts with <svg xmlns="http://www.w3.org/2000/svg">')
    # Inside <img> a browser runs and fetches nothing, but a reader can also open the picture by itself.
    if danger := "a link to a stylesheet" if b"<?xml-stylesheet" in content else next(_dangers(root), None):
        raise ValueError(f"has {danger}, and a report may run and fetch nothing. Save it as plain SVG, or as PNG")
    return "svg+xml"


def _dangers(root: ElementTree.Element) -> Iterator[str]:
    for element in root.iter():
        tag = element.tag.rpartition("}")[2].lower()
        if tag in ("script", "iframe", "object", "embed", "meta"):
            yield f"a <{tag}>"
        if tag == "style" and _OUTSIDE_STYLE.search("".join(element.itertext())):
            yield "a style that loads another file"
        for qualified, value in element.items():
            name = qualified.rpartition("}")[2].lower()
            if name.startswith("on") or "javascript:" in "".join(value.lower().split()):
                yield f"a script in its {name} attribute"
            loads = name in ("href", "src", "srcset", "poster") and tag != "a"
            if _OUTSIDE_STYLE.search(value) or (loads and not value.startswith(("#", "data:image/"))):
                yield f"a reference to another file, {value[:60]}"

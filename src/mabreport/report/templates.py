"""Our templates, and the author's that take their place."""

from jinja2 import FunctionLoader, Template, meta, nodes
from markupsafe import Markup

from mabreport import bundle
from mabreport.core.errors import TextError
from mabreport.report.sandbox import Sandbox, blaming
from mabreport.study.model import Study
from mabreport.study.schema import suggest

DEFAULT = "default/"


class Templates:
    """An author's template takes the place of ours of that name, which stays within reach as `default/NAME`."""

    def __init__(self, study: Study) -> None:
        ours, folder = bundle.templates(), study.settings["templates"]
        self._ours, self._own, self._loaded = ours, study.templates, set[str]()
        self._sources = {
            start + name: (text, f"report/{name}") for name, text in ours.items() for start in ("", DEFAULT)
        }
        self._sources |= {name: (text, f"{folder}/{name}") for name, text in study.templates.items()}
        self.jinja = Sandbox(loader=FunctionLoader(self._load), autoescape=True, trim_blocks=True, lstrip_blocks=True)

    def _load(self, name: str) -> tuple[str, str, None] | None:
        self._loaded.add(name)
        return (*self._sources[name], None) if name in self._sources else None

    def __getitem__(self, name: str) -> Template:
        return self.jinja.get_template(name)

    @property
    def files(self) -> set[str]:
        """The names that errors give."""
        return {file for _, file in self._sources.values()}

    @property
    def stylesheet(self) -> Markup:
        """Ours first, with any of the author's in its place or after it."""
        styles = (text for name, (text, _) in self._sources.items() if name.endswith(".css") and "/" not in name)
        return Markup("\n".join(styles).replace("</", "<\\/"))

    def refuse_what_has_no_effect(self) -> None:
        """Once the page is rendered: an author's template that nothing uses, or a block that its parent lacks."""
        with blaming(self.files):
            trees = {name: self._tree(name) for name in self._own if name.endswith(".j2")}
        used = self._loaded | {name for tree in trees.values() for name in meta.find_referenced_templates(tree)}
        for name, tree in trees.items():
            file = self._sources[name][1]
            if name not in used and name not in self._ours:
                problem = "the report has no template of this name, and none of yours includes it"
                raise TextError(f"{file}: {problem}.\n  {suggest(name, self._ours)}")
            if parent := self._parent(tree):
                known = self._blocks(parent)
                for block in (node for node in tree.body if isinstance(node, nodes.Block) and node.name not in known):
                    mend = suggest(block.name, sorted(known)) if known else "Replace the whole template instead."
                    raise TextError(f"{file}, line {block.lineno}: {parent} has no block {block.name}.\n  {mend}")

    def _tree(self, name: str) -> nodes.Template:
        return self.jinja.parse(self._sources[name][0], name, self._sources[name][1])

    def _parent(self, tree: nodes.Template) -> str | None:
        extends = tree.find(nodes.Extends)
        name = extends.template.value if extends and isinstance(extends.template, nodes.Const) else None
        return name if name in self._sources else None

    def _blocks(self, name: str) -> set[str]:
        """Those of a template and of all that it extends."""
        blocks, seen = set[str](), set[str]()
        while name and name not in seen:
            seen.add(name)
            tree = self._tree(name)
            blocks |= {block.name for block in tree.find_all(nodes.Block)}
            name = self._parent(tree) or ""
        return blocks

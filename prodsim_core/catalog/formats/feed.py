"""XML, read as the nested objects that JSON would give. Entities are never expanded."""

from collections.abc import Collection, Iterator
from typing import Any
from xml.parsers import expat

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.nested import Node, read_objects
from prodsim_core.catalog.formats.record_cells import Repeated
from prodsim_core.catalog.formats.source import Source
from prodsim_core.catalog.formats.table import Table, TableBuilder
from prodsim_core.runtime.errors import ProdsimError

_BLOCKS = ("p", "div", "br", "ul", "ol", "li", "h1", "h2", "h3", "h4", "table", "tr", "td")
_MARKUP = frozenset((*_BLOCKS, "b", "em", "strong", "span", "sup", "sub"))


def read_feed(source: Source, known: Collection[str]) -> Table:
    table = read_objects(_Feed().objects(source), TableBuilder("line"), known, [])
    if table.cells.empty:
        raise ProdsimError(f"{source.name} has no products: no element in it holds a product's fields.")
    return table


class _Feed:
    """An element is its text, or an object of its attributes and children, with any text under the name ""."""

    def __init__(self) -> None:
        self._path: list[str] = []
        self._open: list[dict[str, Any]] = [{}]
        self._lines: list[int] = []
        self._whole: list[Node] = []
        self._in_markup = 0
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    @property
    def _place(self) -> str:
        return f"line {self._parser.CurrentLineNumber}"

    def objects(self, source: Source) -> Iterator[Node]:
        try:
            for place, chunk in enumerate(source.chunks()):
                self._parser.Parse(chunk.lstrip() if place == 0 else chunk)
                if source.stream.tell() - self._parser.CurrentByteIndex > limits.LINE_CHARACTERS:
                    raise limits.cell_too_long(self._place)
                yield from self._whole
                self._whole = []
                source.report_progress()
            self._parser.Parse(b"", True)
            yield from self._whole
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise ProdsimError(
                f"{source.name} is not valid XML: {error}. Mend it there, or export it again."
            ) from error

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        # HTML that a shop has not escaped is part of its text.
        if self._in_markup or (
            len(self._path) > 2
            and (tag in _MARKUP or "" in self._open[-1])
            and tag in (*_MARKUP, "a", "i", "u")
        ):
            self._in_markup += 1
            self._text("\n" * (tag in _BLOCKS))
            return
        self._path.append(tag.rpartition(":")[2])
        if attributes:
            attributes = {
                name.rpartition(":")[2]: text for name, text in attributes.items() if name[:3] != "xml"
            }
        self._open.append(attributes)
        self._lines.append(self._parser.CurrentLineNumber)
        if len(self._path) > limits.NESTING:
            raise limits.too_deep(self._place)

    def _text(self, text: str) -> None:
        fields = self._open[-1]
        if "" in fields or text.strip():
            fields[""] = text = fields.get("", "") + text
            if len(text) > limits.CELL_CHARACTERS:
                raise limits.cell_too_long(self._place)

    def _end(self, tag: str) -> None:
        if self._in_markup:
            self._in_markup -= 1
            return
        fields, line = self._open.pop(), self._lines.pop()
        value = fields if len(fields) > ("" in fields) else fields.get("", "")
        if value is fields:
            self._whole.append(Node(tuple(self._path[1:]), fields, line, self._open[1:]))
        holder, name = self._open[-1], self._path.pop()
        if not holder.get(name) or (
            value and tag.startswith("g:") and name in ("title", "link", "description", "id")
        ):
            holder[name] = value
        elif value:
            if not isinstance(holder[name], Repeated):
                holder[name] = Repeated([holder[name]])
            holder[name].append(value)

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise ProdsimError(
            f"The XML entity '{name}' on {self._place} is not expanded, for safety. Export the feed without a DOCTYPE."
        )

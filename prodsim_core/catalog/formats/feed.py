"""Product feeds in XML, such as Google Merchant's RSS and Atom. Entities are never expanded."""

from xml.parsers import expat

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.source import Source
from prodsim_core.catalog.formats.table import BATCH_ROWS, Table, TableBuilder
from prodsim_core.runtime.errors import ProdsimError

_ITEM_TAGS = ("item", "entry", "product", "offer")


def read_feed(source: Source) -> Table:
    feed = _Feed()
    try:
        for place, chunk in enumerate(source.chunks()):
            feed.parser.Parse(chunk.lstrip() if place == 0 else chunk)
            if source.stream.tell() - feed.parser.CurrentByteIndex > limits.LINE_CHARACTERS:
                raise limits.cell_too_long(feed.place)
            source.report_progress()
        feed.parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise ProdsimError(
            f"{source.name} is not valid XML: {error}. Mend it there, or export it again."
        ) from error
    feed.flush()
    table = feed.builder.finish([])
    if table.cells.empty:
        tags = ", ".join(f"<{tag}>" for tag in _ITEM_TAGS)
        raise ProdsimError(f"{source.name} has no products: it has no filled element named {tags}.")
    return table


class _Feed:
    """Each child of an item is a column. Of repeated children the first counts, and Google's own come first."""

    def __init__(self) -> None:
        self.builder = TableBuilder("line")
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity
        self._lines: list[int] = []
        self._items: list[dict[str, str]] = []
        self._depth = 0
        self._item_depth = 0
        self._google: dict[str, str] = {}
        self._cell = ""

    @property
    def place(self) -> str:
        return f"line {self.parser.CurrentLineNumber}"

    def flush(self) -> None:
        self.builder.add_records(self._lines, self._items)
        self._lines, self._items = [], []

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise limits.too_deep(self.place)
        if not self._item_depth:
            if tag.rpartition(":")[2].lower() in _ITEM_TAGS:
                self._item_depth, self._google = self._depth, {}
                self._lines.append(self.parser.CurrentLineNumber)
                self._items.append(attributes)
        elif self._depth == self._item_depth + 1:
            self._cell = attributes.get("href", "")
        else:
            self._text(" ")

    def _text(self, text: str) -> None:
        if 0 < self._item_depth < self._depth:
            self._cell += text
            if len(self._cell) > limits.CELL_CHARACTERS:
                raise limits.cell_too_long(self.place)

    def _end(self, tag: str) -> None:
        if self._item_depth and self._depth == self._item_depth + 1 and self._cell.strip():
            prefix, _, name = tag.rpartition(":")
            cells = self._google if prefix == "g" else self._items[-1]
            cells.setdefault(name, self._cell)
            limits.check_shape(1, len(cells))
        elif self._depth == self._item_depth:
            self._items[-1] |= self._google
            self._item_depth = 0
            if len(self._items) == BATCH_ROWS:
                self.flush()
        self._depth -= 1

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise ProdsimError(
            f"The XML entity '{name}' on {self.place} is not expanded, for safety. Export the feed without a DOCTYPE."
        )

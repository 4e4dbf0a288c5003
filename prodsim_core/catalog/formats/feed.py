"""Product feeds in XML, such as Google Merchant's and Yandex's. Entities are never expanded."""

from collections import Counter, defaultdict
from xml.parsers import expat

from prodsim_core.catalog import limits
from prodsim_core.catalog.formats.source import Source
from prodsim_core.catalog.formats.table import BATCH_ROWS, Table, TableBuilder
from prodsim_core.catalog.headers import NAMES, header_key
from prodsim_core.runtime.errors import ProdsimError

_USUAL_TAGS = ("item", "entry", "product", "offer")
_TITLES = {"model", *(key for group in NAMES["title"] for key in group)}
_PRICES = {key for group in NAMES["price"] for key in group}
_ENOUGH_TO_TELL = 200


def read_feed(source: Source) -> Table:
    outline = _Outline()
    outline.parse(source)
    feed = _Feed(outline.product_tag())
    feed.parse(source)
    feed.flush()
    table = feed.builder.finish([])
    if table.cells.empty:
        raise ProdsimError(f"{source.name} has no products: no element in it holds a product's fields.")
    return table


class _Walk:
    """One pass over the elements, within the limits."""

    def __init__(self) -> None:
        self.path: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._enter
        self.parser.EndElementHandler = self._leave
        self.parser.CharacterDataHandler = self.text
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity

    @property
    def place(self) -> str:
        return f"line {self.parser.CurrentLineNumber}"

    def parse(self, source: Source) -> None:
        try:
            for place, chunk in enumerate(source.chunks()):
                self.parser.Parse(chunk.lstrip() if place == 0 else chunk)
                if source.stream.tell() - self.parser.CurrentByteIndex > limits.LINE_CHARACTERS:
                    raise limits.cell_too_long(self.place)
                if self.has_seen_enough():
                    return
                source.report_progress()
            self.parser.Parse(b"", True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise ProdsimError(
                f"{source.name} is not valid XML: {error}. Mend it there, or export it again."
            ) from error

    def has_seen_enough(self) -> bool:
        return False

    def start(self, name: str, attributes: dict[str, str]) -> None: ...

    def text(self, text: str) -> None: ...

    def end(self, name: str, prefix: str) -> None: ...

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        self.path.append(tag.rpartition(":")[2])
        if len(self.path) > limits.NESTING:
            raise limits.too_deep(self.place)
        self.start(self.path[-1], attributes)

    def _leave(self, tag: str) -> None:
        self.end(self.path[-1], tag.rpartition(":")[0])
        self.path.pop()

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise ProdsimError(
            f"The XML entity '{name}' on {self.place} is not expanded, for safety. Export the feed without a DOCTYPE."
        )


class _Outline(_Walk):
    """Which elements there are, and what they hold."""

    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[str] = Counter()
        self._fields: defaultdict[str, set[str]] = defaultdict(set)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._counts[name] += 1
        self._fields[name].update(attributes)
        if len(self.path) > 1:
            self._fields[self.path[-2]].add(name)
        limits.check_shape(0, len(self._counts) // 10)

    def has_seen_enough(self) -> bool:
        return any(
            count > _ENOUGH_TO_TELL and all(self._merits(tag)[:2]) for tag, count in self._counts.items()
        )

    def product_tag(self) -> str:
        """Among equals the first to open, which is the outer one."""
        return max((tag for tag, fields in self._fields.items() if fields), key=self._merits, default="")

    def _merits(self, tag: str) -> tuple[bool, ...]:
        keys, usual = set(map(header_key, self._fields[tag])), tag.lower() in _USUAL_TAGS
        titled, priced = bool(keys & _TITLES), bool(keys & _PRICES)
        # <products> holds <product>, and a <param> has a name, but neither has the fields of a product.
        return usual or (titled and len(keys) > 1), usual or priced, titled, usual, self._counts[tag] > 1


class _Feed(_Walk):
    """Each child of a product is a column. Of repeated children the first counts, and Google's own come first."""

    def __init__(self, product_tag: str) -> None:
        super().__init__()
        self.builder = TableBuilder("line")
        self._product_tag = product_tag
        self._lines: list[int] = []
        self._items: list[dict[str, str]] = []
        self._item_depth = 0
        self._google: dict[str, str] = {}
        self._cell = self._parameter = ""
        self._parameter_start = 0
        self._category: dict[str, str] = {}
        self._paths: dict[str, str] = {}

    def flush(self) -> None:
        self.builder.add_records(self._lines, self._items)
        self._lines, self._items = [], []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._item_depth:
            self._category, self._cell = attributes if name == "category" else {}, ""
            if name == self._product_tag:
                self._item_depth, self._google = len(self.path), {}
                self._lines.append(self.parser.CurrentLineNumber)
                self._items.append(attributes)
            return
        link = attributes.get("href") or attributes.get("url", "")
        if len(self.path) == self._item_depth + 1:
            self._cell = link
        else:
            self.text(f" {attributes.get('url', '')} ")
        self._parameter, self._parameter_start = attributes.get("name", ""), len(self._cell)

    def text(self, text: str) -> None:
        in_a_field = 0 < self._item_depth < len(self.path) and self.path[-1] != "digital_source_type"
        if in_a_field or self._category:
            self._cell += text
            if len(self._cell) > limits.CELL_CHARACTERS:
                raise limits.cell_too_long(self.place)

    def end(self, name: str, prefix: str) -> None:
        if self._category:
            # Yandex lists the categories first, as a tree that the offers point into.
            above = self._paths.get(self._category.get("parentId", ""))
            self._paths[self._category.get("id", "")] = " > ".join(filter(None, [above, self._cell.strip()]))[
                :1_000
            ]
            self._category = {}
        elif self._parameter:
            self._items[-1].setdefault(self._parameter, self._cell[self._parameter_start :])
            self._cell, self._parameter = self._cell[: self._parameter_start], ""
        elif self._item_depth and len(self.path) == self._item_depth + 1 and self._cell.strip():
            cells = self._google if prefix == "g" else self._items[-1]
            cells.setdefault(name, self._cell)
            limits.check_shape(1, len(cells))
        elif len(self.path) == self._item_depth:
            self._items[-1] = self._completed(self._items[-1] | self._google)
            self._item_depth = 0
            if len(self._items) == BATCH_ROWS:
                self.flush()

    def _completed(self, item: dict[str, str]) -> dict[str, str]:
        if path := self._paths.get(item.get("categoryId", "").strip()):
            item.setdefault("category", path)
            del item["categoryId"]
        if "structured_title" in item:
            item.setdefault("title", item.pop("structured_title"))
        if item.get("type") == "vendor.model":
            item.setdefault(
                "name", " ".join(item.get(part, "") for part in ("typePrefix", "vendor", "model"))
            )
        return item

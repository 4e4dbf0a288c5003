"""The options that decide a list. `similar`, `neighbours` and `rules` share them."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from prodsim_core.cli.options import assignments, with_options
from prodsim_core.runtime.errors import ProdsimError

if TYPE_CHECKING:
    from prodsim_core import Rules


def _repeated(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help} Repeat it for more.")


def _rules(
    category: Annotated[
        list[str] | None, _repeated("PATH", "Only products in or under this category.")
    ] = None,
    brand: Annotated[list[str] | None, _repeated("NAME", "Only this brand.")] = None,
    min_price: Annotated[float | None, typer.Option(help="Only this price or more.")] = None,
    max_price: Annotated[float | None, typer.Option(help="Only this price or less.")] = None,
    same_category: Annotated[
        bool, typer.Option("--same-category", help="Only the query's category.")
    ] = False,
    other_brand: Annotated[bool, typer.Option("--other-brand", help="Only other brands.")] = False,
    price_within: Annotated[
        float | None, typer.Option(min=0, metavar="PERCENT", help="Only prices this near the query's.")
    ] = None,
    same: Annotated[list[str] | None, _repeated("COLUMN", "Only the query's value in this column.")] = None,
    other: Annotated[list[str] | None, _repeated("COLUMN", "Only other values in this column.")] = None,
    where: Annotated[
        list[str] | None, _repeated("CONDITION", 'Only where this holds, as in "stock>0".')
    ] = None,
    at_most: Annotated[
        list[str] | None, _repeated("COLUMN=N", "At most N of one value, as in brand=2.")
    ] = None,
    one_variant: Annotated[
        bool, typer.Option("--one-variant", help="One size or colour of each product.")
    ] = False,
    min_score: Annotated[float | None, typer.Option(help="Only this score or more.")] = None,
    pin: Annotated[
        list[str] | None, _repeated("ID=ID", "Put the second product first in the first one's list.")
    ] = None,
    ban: Annotated[list[str] | None, _repeated("ID=ID", "Keep these two out of each other's lists.")] = None,
    weight: Annotated[
        list[str] | None, _repeated("BLOCK=N", "Reweight a block of concat-layer; 0 is off.")
    ] = None,
    collapse: Annotated[
        bool, typer.Option("--collapse", help="One row for listings that share a title and a brand.")
    ] = False,
) -> "Rules":
    from prodsim_core import Rules

    caps = assignments("--at-most", at_most)
    if not all(most.isdecimal() for most in caps.values()):
        raise ProdsimError("--at-most takes a column and a whole number, as in brand=2.")
    try:
        weights = {block: float(value) for block, value in assignments("--weight", weight).items()}
    except ValueError:
        raise ProdsimError("--weight takes a number, as in brand=0.5.") from None
    return Rules(
        *(category or (), brand or (), min_price, max_price, same_category, other_brand, price_within),
        same=same or (),
        other=other or (),
        where=where or (),
        at_most={column: int(most) for column, most in caps.items()},
        one_variant=one_variant,
        min_score=min_score,
        pinned=[pair for text in pin or () for pair in assignments("--pin", [text]).items()],
        banned=[pair for text in ban or () for pair in assignments("--ban", [text]).items()],
        weights=weights,
        collapse=collapse,
    )


LengthOption = Annotated[int | None, typer.Option("-k", min=1, help="How many neighbours; by default 10.")]
SavedRulesOption = Annotated[
    list[str] | None, typer.Option("--rules", metavar="NAME", help="Saved rules. Repeat it for more.")
]


with_list_options = with_options(given=_rules)

import math

import pandas as pd
import pytest
from hypothesis import example, given, settings, strategies as st

from prodsim_core.catalog.schema import as_products
from prodsim_core.features.attributes import attributes_of, read_attributes
from prodsim_core.features.barcodes import barcode, barcodes_in_cell, barcodes_in_text
from prodsim_core.features.comparing import compare
from prodsim_core.features.traits import audience_of
from prodsim_core.features.word_lists import fold


@pytest.mark.parametrize(
    "text", ["036000291452", "0036000291452", "36000291452", "0 36000 29145 2", "36000291452.0"]
)
def test_a_upc_equals_its_ean_however_it_is_written(text):
    assert barcode(text) == "00036000291452"


@pytest.mark.parametrize(
    "text", ["4.0064E+12", "4006400000000", "036000291453", "0000000000000", "1234567890128", "n/a"]
)
def test_what_is_no_barcode_proves_nothing(text):
    assert barcode(text) == ""


@pytest.mark.parametrize(
    ("before", "counts"),
    [
        ("UPC: ", True),
        ("Wallet (", True),
        ("Cordless phone - ", True),
        ("Order via WA ", False),
        ("No. HP: ", False),
        ("Call us at ", False),
        ("Serial number: ", False),
        ("+", False),
    ],
)
def test_a_phone_or_serial_number_with_a_right_check_digit_is_no_barcode(before, counts):
    assert bool(barcodes_in_text(fold(f"{before}081234500016"))) == counts


def test_an_old_isbn_equals_its_new_one_and_a_cell_may_hold_several():
    assert barcode("0-306-40615-2") == barcode("978-0-306-40615-7") != ""
    assert len(barcodes_in_cell("036000291452, 4006381333931")) == 2


@pytest.mark.parametrize(
    ("title", "contents"),
    [
        ("Cola 2 x 500 ml", ("volume", 1000)),
        ("Cola 500ml x 6", ("volume", 3000)),
        ("Cola 1 L (2x500ml)", ("volume", 1000)),
        ("Cola 330 ml, Pack of 6", ("volume", 1980)),
        ("Bier 6er Pack 0,33 l", ("volume", 1980)),
        ("Reis 0,5 kg", ("weight", 500)),
        ("Mehl 1.500 g", ("weight", 1500)),
        ("Rice 1½ kg", ("weight", 1500)),
        ("Молоко 900 мл", ("volume", 900)),
        ("大米500克袋装", ("weight", 500)),
        ("Chaussettes lot de 3", ("pack", 3)),
    ],
)
def test_the_whole_amount(title, contents):
    assert attributes_of(title).contents == pytest.approx(contents)


@pytest.mark.parametrize(
    "title", ["Galaxy A52 5G", "2 in 1 laptop", "iPhone 7 in black", "SATA 6Gb/s", "Ryzen 3600X"]
)
def test_what_only_looks_like_an_amount(title):
    listing = attributes_of(title)
    assert not listing.quantities
    assert math.isnan(listing.contents[1])


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ("Galaxy S21", "Galaxy S21+", "S21 against S21 Plus"),
        ("Galaxy S21 Ultra", "Galaxy S21 Plus", "S21 Ultra against S21 Plus"),
        ("Learning C++", "Learning C#", "C++ against C#"),
        ("Reading glasses +2.5", "Reading glasses -2.50", "+2.5 against -2.5"),
        ("Pipe 1/2 inch", "Pipe 1-2 inch", "1/2 inch against 1-2 inch"),
        ("Pipe 1/2 in. x 10 ft.", "Pipe 1-1/2 in. x 10 ft.", "1/2 in. x 10 ft against 1-1/2 in. x 10 ft"),
        ("Phone 8GB/128 GB", "Phone 8GB/256 GB", "128 GB against 256 GB"),
        ("Cola 330 ml", "Cola 6 x 330 ml", "a single one against 6 x 330 ml"),
        ("Cola 2 x 500 ml", "Cola 1 L", "2 x 500 ml against 1 l"),
        ("Herren Jacke", "Women's jacket", "men against women"),
        ("Jacke schwarz", "Jacket, red", "black against red"),
        ("Shirt - M", "Shirt X-Large", "size M against size XL"),
        ("Echo Dot 3rd Gen", "Echo Dot (Gen 4)", "generation 3 against generation 4"),
    ],
)
def test_conflicts(left, right, reason):
    conflicts = compare(attributes_of(left), attributes_of(right)).conflicts
    assert [str(conflict) for conflict in conflicts] == [reason]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Galaxy S21+", "Galaxy S21 Plus"),
        ("Disk 1TB", "Disk 1024 GB"),
        ("TV 43 inch", "TV 108 cm"),
        ("Reis 0,5 kg", "Rice 500g"),
        ("RAM 16GB", "RAM 2 x 8GB"),
        ("Mouse black", "Maus schwarz / silber"),
        ("Unisex cap", "Men's cap"),
    ],
)
def test_agreements(left, right):
    comparison = compare(attributes_of(left), attributes_of(right))
    assert comparison.agreeing
    assert not comparison.conflicts


def test_columns_state_attributes_too():
    table = pd.DataFrame(
        {
            "title": ["Tea KX-TG43/B"],
            "EAN": ["4006381333931"],
            "MPN": ["AB-12"],
            "Net": ["5g"],
            "Farbe": ["Rot"],
        }
    )
    (listing,) = read_attributes(as_products(table), {"gtin": "EAN", "model": "MPN", "quantity": "Net"})
    assert (listing.barcodes, listing.model, listing.models) == ({"04006381333931"}, "ab12", ("kxtg43b",))
    assert (listing.contents, listing.traits) == (("weight", 5), {"colour": {"red"}})


def test_audiences():
    assert audience_of("Women > Tops") == audience_of("Kaos wanita") == {"women"}
    assert audience_of("Kids unisex socks") == {"boys", "girls"}
    assert audience_of("Spider-Man mug") == audience_of("HDMI male to female") == set()


_TITLES = st.lists(st.sampled_from([*'012 /x.,+-½٣"', " ml", "kg", " pack", " red", "pro", " in", "é"])).map(
    "".join
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(_TITLES, _TITLES)
def test_nothing_conflicts_with_itself_and_the_order_does_not_matter(one, other):
    left, right = attributes_of(one), attributes_of(other)
    assert not compare(left, left).conflicts
    assert len(compare(left, right).conflicts) == len(compare(right, left).conflicts)


_NUMBERS = st.sampled_from(["0", "00", "0.0", ".0", "0,5", "1", "2", "1/2", "0 1/2", "1.000", "9999999"])
_FORMS = st.sampled_from(
    ["pack of {}", "set of {}", "{} x can", "{} pcs", "{} x", "{} ml", "{}kg", "{} GB", "{} in."]
)
_AMOUNTS = st.lists(st.builds(str.format, _FORMS, _NUMBERS), max_size=4).map(" ".join)


@settings(derandomize=True, max_examples=300)
@given(_AMOUNTS, _AMOUNTS)
@example("2 pcs 6 pcs", "pack of 0")
def test_every_amount_is_above_zero_so_any_two_can_be_compared(one, other):
    left, right = attributes_of(one), attributes_of(other)
    assert all(
        amount.value > 0 for side in (left, right) for some in side.quantities.values() for amount in some
    )
    assert left.times(right) * right.times(left) == pytest.approx(1)
    assert len(compare(left, right).conflicts) == len(compare(right, left).conflicts)

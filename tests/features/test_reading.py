import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings, strategies as st

from prodsim_core import ProdsimError
from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.features import facts
from prodsim_core.features.reading import (
    AMOUNT,
    GLUED,
    IN_PASSING,
    KIND,
    MODEL,
    NUMBER,
    STARTS,
    TRAIT,
    UNIT,
    WORD,
    Reader,
)
from prodsim_core.features.relistings import title_hashes
from prodsim_core.features.statements import AGREE, CONFLICT, FACTS
from prodsim_core.features.variants import variant_hashes

COLUMNS = {"gtin": "EAN", "model": "MPN", "quantity": "Net"}


@cache
def reader(language="en"):
    return Reader.fit(from_titles(["-"]), COLUMNS, language)


def table(*listings):
    return as_products(
        {"title": each} if isinstance(each, str) else {"title": "", **each} for each in listings
    )


def read(*listings, language="en"):
    return reader(language).read(table(*listings))


def outcomes(left, right, language="en", one_shop=False):
    reading = read(left, right, language=language)
    return dict(zip(FACTS, facts.compare_facts(reading, [0], reading, [1], one_shop)[0], strict=True))


def tokens(letters):
    starts = np.flatnonzero(letters.data & STARTS)
    words = ["".join(map(chr, points)) for points in np.split(letters.indices, starts)[1:]]
    return words, letters.data[starts]


def test_a_title_becomes_flagged_tokens():
    title = "Café KX-TG4323B 2x1,50L Red S21+ 150.00 3ply for Men's"
    words, flags = tokens(read(title)["letters"])
    assert " ".join(words) == "cafe kx tg 4323 b 2 x 1.5 l red s 21 + 150 3 ply for mens"
    assert (
        " ".join(reader().written(title)) == "Café KX TG 4323 B 2 x 1,50 L Red S 21 + 150.00 3 ply for Men's"
    )
    kinds = [WORD, *[MODEL] * 4, *[AMOUNT, UNIT] * 2, TRAIT, MODEL, MODEL, WORD, NUMBER, NUMBER, *[WORD] * 3]
    assert (flags & KIND).tolist() == kinds
    assert np.flatnonzero(flags & GLUED).tolist() == [2, 3, 4, 6, 7, 8, 11, 12, 15]
    assert np.flatnonzero(flags & IN_PASSING).tolist() == [16, 17]


@pytest.mark.parametrize(
    ("language", "title", "measure", "amount"),
    [
        ("en", "Cola 2 x 500 ml", "volume", 1000),
        ("en", "Cola 500mlx6", "volume", 3000),
        ("en", "Cola 1 L (2x500ml)", "volume", 1000),
        ("en", "Cola 330 ml, Pack of 6", "volume", 1980),
        ("en", "Rice 1½ kg", "weight", 1500),
        ("en", "Jack 2,000 lb", "weight", 907_184),
        ("en", "Saffron 2g", "weight", 2),
        ("en", {"title": "Cola 330 ml", "Net": "6 x 330 ml"}, "volume", 1980),
        ("en", {"title": "Cola 6 cans", "Net": "1.98 l"}, "volume", 1980),
        ("de", "Bier 6er Pack 0,33 l", "volume", 1980),
        ("de", "Mehl 1.500 g", "weight", 1500),
        ("de", "Mehl 1.500 kg", "weight", 1500),
        ("fr", "Farine 1 000 g", "weight", 1000),
        ("fr", "Chaussettes lot de 3", "pack", 3),
        ("nl", "Wafels 6 Stuks 150g", "weight", 150),
        ("ru", "Молоко 900 мл", "volume", 900),
        ("el", "Φέτα 400 γρ.", "weight", 400),
        ("he", "גבינה 250 גרם", "weight", 250),
        ("zh", "大米500克袋装", "weight", 500),
        *(
            ("en", title, "", np.nan)
            for title in ("Galaxy A52 5G", "2 in 1 laptop", "SATA 6Gb/s", "Ryzen 3600X", "Amp KX-500G")
        ),
    ],
)
def test_the_whole_amount(language, title, measure, amount):
    (found,), (whole,) = facts.contents(read(title, language=language))
    assert (facts.MEASURES[found], whole) == (measure, pytest.approx(amount, nan_ok=True))


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ("Galaxy S21", "Galaxy S21+", "S21 against S21+"),
        ("Galaxy S21 Ultra", "Galaxy S21 Plus", "S21 Ultra against S21 Plus"),
        ("Learning C++", "Learning C#", "C++ against C#"),
        ("Reading glasses +2.5", "Reading glasses -2.50", "+2.5 against -2.50"),
        ("Pipe 1/2 inch", "Pipe 1-2 inch", "1/2 inch against 1-2 inch"),
        ("Pipe 1/2 in. x 10 ft.", "Pipe 1-1/2 in. x 10 ft.", "1/2 in. x 10 ft against 1-1/2 in. x 10 ft"),
        ("Phone 8GB/128 GB", "Phone 8GB/256 GB", "128 GB against 256 GB"),
        ("Monitor 24 in Black", "Monitor 27 in Black", "24 in against 27 in"),
        ("Tablets 5mg + 5mg", "Tablets 10mg + 10mg", "5mg against 10mg"),
        ("Kit 100 ml + 300 ml", "Kit 200 ml + 200 ml", "100 ml against 200 ml"),
        ("Phone 6GB+256GB", "Phone 8GB+256GB", "6GB against 8GB"),
        ("Saffron 2g", "Saffron 5g", "2g against 5g"),
        ("Jack 2,000 lb", "Jack 2 lb", "2,000 lb against 2 lb"),
        ("Milk 2 pints", "Milk 4 pints", "2 pints against 4 pints"),
        ("Cola 330 ml", "Cola 6 x 330 ml", "a single one against 6 x 330 ml"),
        ("Tea 20 saquitos", "Tea 50 saq.", "20 saquitos against 50 saq"),
        ("Men's jacket", "Women's jacket", "Men's against Women's"),
        ("Jacket black", {"title": "Jacket", "Farbe": "Red"}, "black against Red"),
        ({"Color": "Midnight"}, {"Color": "Star Light"}, "Midnight against Star Light"),
        ("Shirt - M", "Shirt X-Large", "M against X-Large"),
        ("Boot UK 9", "Boot size 10", "UK 9 against size 10"),
        ("Echo Dot 3rd Gen", "Echo Dot (Gen 4)", "3rd Gen against Gen 4"),
        ({"MPN": "AB-12"}, {"MPN": "AB-13"}, "AB-12 against AB-13"),
    ],
)
def test_conflicts(left, right, reason):
    assert list(map(str, facts.conflicts(*reader().listings(table(left, right))))) == [reason]


@pytest.mark.parametrize(
    ("language", "fact", "left", "right"),
    [
        ("en", "edition", "Galaxy S21+", "Galaxy S21 Plus"),
        ("en", "measures", "Disk 1TB", "Disk 1024 GB"),
        ("en", "measures", "TV 43 inch", "TV 108 cm"),
        ("en", "measures", "Dryer 27'", "Dryer 27''"),
        ("en", "measures", "RAM 16GB", "RAM 2 x 8GB"),
        ("en", "contents", "Rice 0,5 kg", "Rice 500g"),
        ("en", "contents", "Lotion 8 oz", "Lotion 227 g"),
        ("en", "contents", "Lotion 8 oz", "Lotion 236 ml"),
        ("en", "contents", "Cream 20 fl. oz", "Cream 568 ml"),
        ("en", "contents", "Milk 2 pints", "Milk 1.13 L"),
        ("en", "contents", "Foam 200+100 ml", "Foam 300 ml"),
        ("en", "contents", "Foam 200+100 ml", "Foam 100 ml + 200 ml"),
        ("en", "contents", "Bar 41.5 g", {"Net": "0.04 kg"}),
        ("en", "number", {"Net": "150 xyz"}, {"Net": "150.00 xyz"}),
        ("en", "colour", "Mouse black", "Mouse black / silver"),
        ("en", "audience", "Unisex cap", "Men's cap"),
        ("en", "model", "Phone KX-TG43/B", {"MPN": "kxtg43b"}),
        ("en", "barcode", {"EAN": "04252614"}, {"EAN": "042100005264"}),
        ("nl", "contents", "Wafels 6 Stuks 150g", "Wafels 150 gram"),
        ("nl", "contents", "Wafels 6 Stuks 150g", "Wafels 900 gram"),
        ("es", "contents", "Alfajor Six Pack X132 Gr", "Alfajor 22 g. x 6 uni"),
        ("pt", "contents", "Fibra 10 sachês de 5g", "Fibra 50g"),
    ],
)
def test_agreements(language, fact, left, right):
    found = outcomes(left, right, language)
    assert found[fact] == AGREE and CONFLICT not in found.values()


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Vit C", "Vitamin C orange"),
        ("Abu Garcia reel", "Reel black"),
        ("Rot resistant post", "Post green"),
        ("Female hose connector", "Men hose connector"),
        ("Boot UK 9", "Boot EU 43"),
        ({"Size": "33 STUKS"}, {"Size": "Per pak"}),
        ("iPhone 7 in black", "iPhone 7 4.7 inch"),
        ("Vitamin C 500mg", "Vitamin C 60 g"),
        ({"Color": "Midnight"}, "Black"),
    ],
)
def test_what_is_not_understood_is_no_conflict(left, right):
    assert CONFLICT not in outcomes(left, right).values()


def test_two_languages_compare_directly():
    ours, theirs = (
        reader("de").listings(table("Herren Jacke rot")),
        reader().listings(table("Red coat, women")),
    )
    assert list(map(str, facts.conflicts(ours[0], theirs[0]))) == ["Herren against women"]


def test_audiences_and_accessories():
    listings = {"category": "Women > Tops"}, {"title": "Men's cap", "gender": "Girls"}, "Kids unisex socks"
    assert facts.audience_bits(read(*listings, "Spider-Man mug")).tolist() == [2, 8, 12, 0]
    accessories = "iPhone 7 case, black", "Case for iPhone", "Replacement filter"
    others = "Stand mixer", "Cable knit sweater", "Guitar with case", "Case of 12 beers"
    assert facts.are_accessories(read(*accessories, *others)).tolist() == [True] * 3 + [False] * 4
    shop = from_titles(["Cover for Pixel"] * 3 + ["Rugged case Pixel", "Stand mixer"])
    assert facts.are_accessories(Reader.fit(shop, {}, "en").read(shop)).tolist() == [True] * 4 + [False]


def barcodes(listing):
    return facts.barcodes(read(listing)).codes.tolist()


def test_a_barcode_is_one_number_however_it_is_written():
    for cell in ("036000291452", "0036000291452", "36000291452", "0 36000 29145 2", "36000291452.0"):
        assert barcodes({"EAN": cell}) == [36000291452]
    assert barcodes({"EAN": "0-306-40615-2"}) == barcodes({"EAN": "978-0-306-40615-7"}) == [9780306406157]
    assert barcodes({"EAN": "036000291452, 4006381333931"}) == [36000291452, 4006381333931]
    for cell in ("4.0064E+12", "4006400000000", "036000291453", "0000000000000", "1234567890128", "n/a"):
        assert barcodes({"EAN": cell}) == []


def test_a_phone_or_serial_number_with_a_right_check_digit_is_no_barcode():
    for before in ("UPC: ", "Wallet (", "Cordless phone - "):
        assert barcodes(f"{before}081234500016")
    for before in ("Order via WA ", "Call us at ", "Serial number: ", "+"):
        assert not barcodes(f"{before}081234500016")


@pytest.mark.parametrize("code", ["2001234500005", "0212345000007", "412345000001", "20123451"])
def test_a_shops_own_code_counts_only_in_that_shop(code):
    assert outcomes({"EAN": code}, {"EAN": code}, one_shop=True)["barcode"] == AGREE
    assert all(
        outcomes({"EAN": code}, {"EAN": other})["barcode"] < AGREE for other in (code, "4006381333931")
    )


def test_a_shipping_weight_is_not_taken_for_the_contents():
    grams = np.arange(100, 1100, 100)
    for packing, expected in ((0, 750), (80, np.nan)):
        shop = pd.DataFrame(
            {"title": [f"Tea {each} g" for each in grams], "Net": [f"{each + packing} g" for each in grams]}
        )
        fitted = Reader.fit(as_products(shop), COLUMNS, "en")
        assert facts.contents(fitted.read(table({"Net": "750 g"})))[1][0] == pytest.approx(
            expected, nan_ok=True
        )


def test_the_language_is_found_or_named_and_then_frozen(tmp_path):
    dutch = [
        "Verse halfvolle melk",
        "Rode kool met appeltjes",
        "Volkoren brood gesneden",
        "Jonge kaas in plakken",
    ]
    dutch += [
        "Gerookte zalm",
        "Zoete aardappelen",
        "Pindakaas met stukjes noot",
        "Vloeibaar wasmiddel voor de witte was",
    ]
    english = from_titles(
        ["Stainless steel water bottle with straw", "Wireless noise cancelling headphones"] * 4
    )
    found = Reader.fit(from_titles(dutch), {})
    assert (
        found.language,
        Reader.fit(english, {}).language,
        Reader.fit(table("Zorvex 3000"), {}).language,
    ) == ("nl", "en", "en")
    assert found.for_file(table("Cola 1,5 l"), {}).language == "nl"
    assert reader().for_file(from_titles(dutch), {}).language == "nl"
    assert reader("Portuguese").language == reader("pt-BR").language == "pt"
    assert Reader.fit(english, {"language": "nl"}).language == "nl"
    with pytest.raises(ProdsimError, match="is no language"):
        reader("Klingonese")
    found.save(tmp_path)
    assert Reader.load(tmp_path) == found


def test_relistings_and_variants():
    titles = [
        "Red MUG, 500ml!",
        "red mug 500 ml",
        "mug red 500 ml",
        "S21",
        "S21+",
        "Lens +2.5",
        "Lens -2.5",
        "???",
        "!!!",
    ]
    assert pd.factorize(title_hashes(pd.Series(titles)))[0].tolist() == [0, 0, *range(1, 8)]
    titles = ["Polo shirt red size 9", "Shirt, polo - XL blue", "Polo dress red", "Red", "Blue"]
    assert pd.factorize(variant_hashes(read(*titles)))[0].tolist() == [0, 0, 1, 2, 3]


def test_reading_does_not_import_numba():
    script = "import sys, prodsim_core.builds.build; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


_PIECES = [
    *'0125 /x.,+-½٣²"%ｇ克é😀',
    " ml",
    "kg",
    " pack",
    " pack of ",
    " red",
    "pro",
    " in",
    " size ",
    " for ",
    "000",
]
_TITLES = st.lists(st.sampled_from(_PIECES)).map("".join) | st.text(max_size=12)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(_TITLES, min_size=2, max_size=8), st.sampled_from(["en", "fr"]))
@example(["2 pcs 6 pcs", "pack of 0", "pack of", "6", "2 x", "500 ml", "1 " * 150], "en")
def test_a_listing_is_read_alone_and_comparing_is_symmetric(titles, language):
    listings = [
        {"title": title, "Net": cell, "Size": cell} for title, cell in zip(titles, titles[::-1], strict=True)
    ]
    together, alone = read(*listings, language=language), read(listings[1], language=language)
    for name, part in together.items():
        assert (part[1:2].indices.tolist(), part[1:2].data.tolist()) == (
            alone[name].indices.tolist(),
            alone[name].data.tolist(),
        )
    assert tokens(alone["letters"])[0] == reader(language).tokens(titles[1])
    assert not (facts.contents(together)[1] <= 0).any()
    left, right = np.indices((len(titles), len(titles))).reshape(2, -1)
    found = facts.compare_facts(together, left, together, right).reshape(len(titles), len(titles), -1)
    assert (found == found.swapaxes(0, 1)).all() and (found.diagonal() != CONFLICT).all()

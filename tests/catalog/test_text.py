import pytest

from prodsim_core import Workspace
from prodsim_core.catalog.cells.currencies import money
from prodsim_core.features.text import title_key, words


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Men's USB 2.0 hub", ["mens", "usb", "2.0", "hub"]),
        ("Cafe\u0301 Lego™ 😀", ["café", "lego", "😀"]),
        ("लाल जूते", ["लाल", "जूते"]),
        ("حذاء رياضي", ["حذاء", "رياضي"]),
        ("跑步鞋ＸＬ", ["跑步", "步鞋", "xl"]),
    ],
)
def test_words_are_neither_erased_nor_shattered(title, expected):
    assert words(title) == expected


@pytest.mark.parametrize(
    ("title", "alike", "unlike"),
    [
        ("男士红色跑步鞋", "女士跑步鞋", "不锈钢电水壶"),
        ("赤いランニングシューズ", "メンズシューズ", "電気ケトル"),
        ("รองเท้าวิ่งสีแดง", "รองเท้าผ้าใบ", "กาต้มน้ำไฟฟ้า"),
    ],
)
def test_titles_without_spaces_share_words_when_alike(title, alike, unlike):
    assert len(set(words(title)) & set(words(alike))) > len(set(words(title)) & set(words(unlike))) + 1


def test_relistings_share_a_key():
    assert title_key("Red MUG, large!") == title_key("red mug large") != title_key("red mug")
    assert title_key("???") != title_key("!!!")


def test_titles_in_any_script_find_their_kind(read, tmp_path):
    pairs = [
        ("男士红色跑步鞋", "女士轻便跑步鞋"),
        ("不锈钢电水壶", "玻璃电水壶"),
        ("赤いランニングシューズ", "メンズランニングシューズ"),
        ("รองเท้าวิ่งสีแดง", "รองเท้าวิ่งผู้ชาย"),
        ("حذاء رياضي أحمر", "حذاء رياضي رجالي"),
        ("लाल सूती साड़ी", "नीली सूती साड़ी"),
        ("Théière en grès 🫖", "Grande théière 🫖"),
    ]
    workspace = Workspace(tmp_path / "workspace")
    titles = [title for pair in pairs for title in pair]
    workspace.build(read("\n".join(["title", *titles])), methods=["hybrid", "tfidf"])
    for method in ("hybrid", "tfidf"):
        found = workspace.neighbours(method, k=1)
        title_of = workspace.current.products.set_index("id")["title"]
        nearest = dict(zip(title_of[found["query_id"]], title_of[found["id"]], strict=True))
        assert nearest == dict(pairs) | {second: first for first, second in pairs}


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [(1.255, "KWD", "1.255 KWD"), (1.25, "KD", "1.250 KD"), (1.255, "", "1.255"), (1 / 3, "$", "$0.33")],
)
def test_a_price_keeps_its_third_decimal(amount, currency, shown):
    assert money(amount, currency) == shown

"""What every method in the registry must do."""

import json
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse import issparse

from prodsim_core.catalog.schema import as_products, from_titles
from prodsim_core.features.relistings import title_groups
from prodsim_core.methods.contract import Training, score_known
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.registry import METHODS
from prodsim_core.methods.settings import Settings
from prodsim_core.runtime.errors import CannotTrain
from prodsim_core.vectors.encoding import Pairs
from prodsim_core.vectors.storage import load_encoding, save_encoding

# Those that read pictures are held to this contract in tests/pictures.
TRAINED = [name for name, entry in METHODS.items() if not entry.reads_pictures and name != "pretrained"]
OF_TEXT = [*TRAINED, pytest.param("pretrained", marks=pytest.mark.slow("pretrained models"))]
KINDS = {
    "Shoes > Running": "sneakers trainers laces sole marathon jogging cushioned heel",
    "Kitchen > Pans": "skillet saucepan frying nonstick wok lid induction casserole",
    "Audio > Speakers": "speaker bluetooth subwoofer stereo bass soundbar amplifier tweeter",
    "Garden > Tools": "shovel rake pruner hose trowel compost weeder lawn",
}
# Two kinds in each script, so that telling the scripts apart is not enough.
SCRIPTS = {
    "chinese": ("无线耳机 蓝牙音箱 降噪 立体声 麦克风 充电盒", "连衣裙 夏季 碎花 雪纺 长袖 修身显瘦"),
    "japanese": (
        "イヤホン ワイヤレス 高音質 スピーカー 重低音 マイク",
        "ワンピース 花柄 半袖 レディース 膝丈 きれいめ",
    ),
    "thai": ("หูฟัง ไร้สาย บลูทูธ ลำโพง ไมโครโฟน เสียงดี", "กระโปรง ผู้หญิง ลายดอก แขนยาว แฟชั่น ผ้าฝ้าย"),
    "arabic": ("سماعات لاسلكية بلوتوث مكبر صوت ميكروفون", "فستان نسائي صيفي طويل قطن مطرز"),
    "hindi": ("हेडफ़ोन वायरलेस ब्लूटूथ स्पीकर माइक चार्जिंग", "साड़ी रेशमी कढ़ाई महिला सूती दुपट्टा"),
    "accents": (
        "écouteurs stéréo câble réduction żarówka słuchawki",
        "été plissée évasée algodón größe spódnica",
    ),
    "emoji": ("🎧 🔊 🎤 📻 🎵 🔋", "👗 👠 👜 💄 👒 🧣"),
}
UNSPACED = ("chinese", "japanese", "thai")


def planted(kinds, each, separators=None, shuffled=False):
    """Titles of four of a kind's words. Shuffled, the same words are dealt out whatever the kind."""
    random = np.random.default_rng(0)
    chosen = np.array(
        [random.choice(text.split(), 4, replace=False) for text in kinds.values() for _ in range(each)]
    )
    if shuffled:
        chosen = random.permutation(chosen.ravel()).reshape(chosen.shape)
    categories = np.repeat(list(kinds), each)
    return as_products(
        {
            "id": f"p{row}",
            "title": (separators or {}).get(category, " ").join(parts),
            "description": "" if row % 3 else f"Hardly used {parts[0]}, sent the same day",
            "brand": ("Acme", "Borealis", "")[row % 3],
            "category": category,
            "price": round(5 * 1.5 ** (row // each) * random.uniform(0.8, 1.2), 2),
        }
        for row, (parts, category) in enumerate(zip(chosen, categories, strict=True))
    )


def training_on(products, **changes):
    return Training(products, hold_out(title_groups(products["title"]), 0), Settings(**changes))


@cache
def training_of(catalog):
    if catalog == "scripts":
        kinds = {f"{script} > {n}": text for script, texts in SCRIPTS.items() for n, text in enumerate(texts)}
        return training_on(planted(kinds, 40, {kind: "" for kind in kinds if kind.startswith(UNSPACED)}))
    if catalog == "article":
        return training_on(planted(KINDS, 40), preset="article", network={"epochs": 2})
    return training_on(planted(KINDS, 80, shuffled=catalog == "shuffled"))


def fit(name, training):
    if name == "pretrained":
        if not find_spec("sentence_transformers"):
            pytest.skip("the 'pretrained' extra is not installed")
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(Settings().pretrained_model, "modules.json")
        if not isinstance(cached, str):
            pytest.skip("no model: build once with `--methods pretrained`, which downloads it")
        training = training_on(training.products, pretrained_model=cached.removesuffix("modules.json"))
    return METHODS[name].load_class().fit(training)


@cache
def fitted(name, catalog="planted"):
    training = training_of(catalog)
    method, report = fit(name, training)
    products = training.products
    return SimpleNamespace(
        name=name, method=method, report=report, products=products, encoding=method.encode(products)
    )


@pytest.fixture(params=[*OF_TEXT, "concat-layer/article", "word-embedding/article"])
def case(request):
    return fitted(*request.param.split("/"))


def assert_same(first, second):
    assert first.known.tolist() == second.known.tolist()
    assert first.parts.keys() == second.parts.keys()
    for name in first.parts:
        left, right = (side.take(np.flatnonzero(first.known)).parts[name] for side in (first, second))
        if issparse(left):
            assert left.shape == right.shape
            assert (left.indptr.tolist(), left.indices.tolist()) == (
                right.indptr.tolist(),
                right.indices.tolist(),
            )
            np.testing.assert_allclose(left.data, right.data, atol=1e-4, err_msg=name)
        else:
            np.testing.assert_allclose(left, right, atol=1e-4, err_msg=name)


def all_pairs(method, queries, candidates):
    rows, columns = np.divmod(np.arange(len(queries) * len(candidates)), len(candidates))
    return Pairs(method.as_queries(queries), rows, candidates, columns)


def scores(method, queries, candidates):
    return score_known(method, all_pairs(method, queries, candidates)).reshape(len(queries), -1)


def test_vectors_are_finite_float32_and_never_zero(case):
    assert case.encoding.known.dtype == bool
    assert case.encoding.known.all()
    vectors = case.encoding.vectors
    vectors = vectors.toarray() if issparse(vectors) else vectors
    assert vectors.dtype == np.float32
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).all()


def test_an_encoding_does_not_depend_on_the_batch(case):
    rows = np.array([100, 3, 41, 3])
    long_row = case.products.iloc[[0]].assign(title="wok " * 90, description="rake and hose " * 90)
    assert_same(case.encoding.take(rows), case.method.encode(as_products(case.products.iloc[rows])))
    for row in (1, 3):
        beside = as_products([case.products.iloc[row].to_dict(), long_row.iloc[0].to_dict()])
        assert_same(case.encoding.take([row]), case.method.encode(beside.iloc[:1]))
        assert_same(case.encoding.take([row]), case.method.encode(beside).take([0]))


def test_a_score_does_not_depend_on_the_other_pairs(case):
    queries = case.encoding.take(np.array([0, 90]))
    among_all = scores(case.method, queries, case.encoding)
    alone = scores(case.method, queries.take([1]), case.encoding.take([7]))
    assert among_all.dtype == np.float32
    assert alone[0, 0] == pytest.approx(among_all[1, 7], abs=1e-5)


def test_the_stored_catalog_equals_encode(case, tmp_path):
    save_encoding(tmp_path, case.method.encode_catalog(case.products))
    assert_same(load_encoding(tmp_path), case.encoding)


def test_it_is_the_same_once_saved_and_loaded_and_holds_no_pickle(case, tmp_path):
    case.method.save(tmp_path)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert path.suffix in (".json", ".npy", ".safetensors", ".txt")
        if path.suffix == ".npy":
            np.load(path, allow_pickle=False)
        if path.suffix == ".json":
            json.loads(path.read_bytes())
    loaded = type(case.method).load(tmp_path)
    some = case.encoding.take(np.arange(20))
    assert_same(loaded.encode(case.products.iloc[:20]), some)
    np.testing.assert_allclose(scores(loaded, some, some), scores(case.method, some, some), atol=1e-5)
    assert loaded.blocks == case.method.blocks


def test_what_it_cannot_represent_gets_no_score(case):
    # A pretrained model has a vector for any letters.
    titles = ["", "?! ---", *(["ᚠᚢᚦ ᚨᚱᚲ"] if case.name != "pretrained" else []), "frying wok"]
    queries = case.method.encode(from_titles(titles))
    assert queries.known.tolist() == [False] * (len(titles) - 1) + [True]
    found = scores(case.method, queries, case.encoding.take(np.arange(5)))
    assert np.isnan(found[:-1]).all()
    assert np.isfinite(found[-1]).all()


def test_no_products_give_an_empty_encoding(case):
    encoding = case.method.encode(case.products.iloc[:0])
    assert len(encoding) == 0
    assert encoding.vectors.shape == (0, case.encoding.vectors.shape[1])


def test_it_reads_only_the_columns_that_it_reports(case):
    assert "price" not in case.report.inputs or case.name in ("hybrid", "tuned")
    reported = as_products(case.products[case.report.inputs].iloc[:20])
    assert_same(case.method.encode(reported), case.encoding.take(np.arange(20)))


def test_it_explains_each_pair(case):
    title = "skillet saucepan ᚠᚢᚦ"
    rows = np.flatnonzero(case.products["title"].str.contains("skillet"))[:3]
    pairs = all_pairs(case.method, case.method.encode(from_titles([title])), case.encoding.take(rows))
    explanations = case.method.explain(pairs, [title] * 3, case.products["title"].iloc[rows].tolist())
    assert len(explanations) == 3
    for explanation in explanations:
        assert explanation.blocks or explanation.words["skillet"] > 0
        assert list(explanation.words.values()) == sorted(explanation.words.values(), reverse=True)
        assert explanation.unknown == ([] if case.name == "pretrained" else ["ᚠᚢᚦ"])


@pytest.mark.parametrize("name", OF_TEXT)
@settings(max_examples=10)
@given(text=st.text(max_size=30))
def test_any_title_gives_a_score_or_is_unknown(name, text):
    case = fitted(name)
    queries = case.method.encode(from_titles([text, f"{text} wok"]))
    found = scores(case.method, queries, case.encoding.take(np.arange(3)))
    assert np.isfinite(found).all(axis=1).tolist() == queries.known.tolist()
    assert queries.known[1]


def same_kind_shares(case):
    """For every fourth title, typed bare: how many of its five nearest other titles are of its kind."""
    asked = case.products.iloc[::4]
    candidates = case.method.encode(from_titles(case.products["title"]))
    found = np.nan_to_num(scores(case.method, candidates.take(asked.index.to_numpy()), candidates), nan=-9)
    found[np.arange(len(asked)), asked.index] = -9
    nearest = case.products["category"].to_numpy()[np.argsort(-found, axis=1)[:, :5]]
    return asked.assign(share=(nearest == asked["category"].to_numpy()[:, None]).mean(axis=1))


@pytest.mark.parametrize("name", OF_TEXT)
def test_it_finds_planted_kinds_and_none_in_shuffled_titles(name):
    assert same_kind_shares(fitted(name))["share"].mean() > 0.9
    assert same_kind_shares(fitted(name, "shuffled"))["share"].mean() < 0.5


@pytest.mark.parametrize("name", TRAINED)
def test_titles_in_any_script_get_neighbours_of_their_kind(name):
    by_script = same_kind_shares(fitted(name, "scripts")).groupby("category_1")["share"].mean()
    assert set(by_script.index) == set(SCRIPTS)
    assert by_script.min() > 0.85, by_script


@pytest.mark.parametrize("name", TRAINED)
def test_a_seed_gives_the_same_model(name):
    case = fitted(name)
    again, _ = fit(name, training_on(case.products))
    assert_same(again.encode(case.products), case.encoding)


@pytest.mark.parametrize("name", TRAINED)
@pytest.mark.parametrize("rows", [[0], [0, 200], range(0, 320, 16), [0] * 20], ids=["1", "2", "20", "same"])
def test_a_tiny_catalog_trains_or_gives_the_reason(name, rows):
    products = as_products(training_of("planted").products.iloc[list(rows)])
    try:
        method, _ = fit(name, training_on(products))
    except CannotTrain as reason:
        assert len(str(reason).split()) > 4
    else:
        encoding = method.encode(products)
        known = encoding.take(np.flatnonzero(encoding.known))
        assert len(known)
        assert np.isfinite(scores(method, known, known)).all()


def test_loading_and_scoring_import_no_training_library(tmp_path):
    for name in TRAINED:
        (tmp_path / name).mkdir()
        fitted(name).method.save(tmp_path / name)
    script = """
import sys
from pathlib import Path
from prodsim_core.catalog.schema import from_titles
from prodsim_core.methods.registry import METHODS
from prodsim_core.vectors.encoding import Pairs
for folder in Path(sys.argv[1]).iterdir():
    method = METHODS[folder.name].load_class().load(folder)
    encoding = method.encode(from_titles(["frying wok"]))
    pairs = Pairs.aligned(method.as_queries(encoding), encoding)
    method.score(pairs), method.explain(pairs, ["frying wok"], ["frying wok"])
METHODS["pretrained"].load_class().load(folder)
print(*{"torch", "gensim", "sklearn"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr

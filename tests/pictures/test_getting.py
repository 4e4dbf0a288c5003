"""Reading pictures from files, zips and links, none of which is trusted."""

import gzip
import io
import time
import zipfile
from email.utils import formatdate
from types import SimpleNamespace
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from prodsim_core import Workspace, read_catalog
from prodsim_core.pictures import decoder, downloads
from prodsim_core.pictures.collection import with_pictures
from prodsim_core.pictures.decoder import NoPicture, thumbnail_of
from prodsim_core.pictures.thumbnails import Thumbnails, digests_of
from prodsim_core.runtime.progress import silent
from tests.drawing import drawn, saved, write_shop

PICTURE = saved(drawn())


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(thumbnail_of(content))), dtype=float)


def gathered(source, folder, fetch=False):
    if isinstance(source, list):
        source = pd.DataFrame({"id": [f"p{n}" for n in range(len(source))], "title": "Mug", "image": source})
    catalog = with_pictures(read_catalog(source), Thumbnails(folder / "workspace"), silent, fetch=fetch)
    return (digests_of(catalog.products["image"]) != "").tolist(), " ".join(catalog.notes)


def test_every_way_of_saving_gives_the_same_picture():
    picture, turned = drawn().crop((0, 0, 240, 200)), Image.Exif()
    turned[0x0112] = 6
    clear = np.array(picture.convert("RGBA"))
    clear[:25] = 0
    for content in (
        saved(picture, "WEBP", lossless=True),
        saved(picture.convert("CMYK"), quality=95),
        saved(picture, "HEIF", quality=90),
        saved(picture.quantize(), "PNG"),
        saved(Image.fromarray(clear), "PNG"),
        saved(picture.transpose(Image.Transpose.ROTATE_90), exif=turned, quality=95),
    ):
        assert np.abs(pixels(content) - pixels(saved(picture, "PNG"))).mean() < 3
    grey = Image.fromarray(np.full((20, 20), 2**15, dtype=np.uint16))
    assert pixels(saved(grey, "PNG")).mean() == pytest.approx(128, abs=2)


@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF"]),
    st.integers(0, 400),
    st.binary(max_size=8),
    st.booleans(),
)
def test_damage_is_a_reason_and_never_a_crash(kind, place, junk, cut):
    whole = saved(drawn().resize((24, 24)), kind)
    try:
        assert (
            thumbnail_of(whole[:place] + junk + (b"" if cut else whole[place + len(junk) :]))[:2]
            == b"\xff\xd8"
        )
    except NoPicture as reason:
        assert "damaged" in str(reason) or "pixels" in str(reason)


def test_damaged_metadata_is_a_reason_too():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "maker"
    # The maker's name now stands where the resolution, a number, belongs.
    damaged = exif.tobytes().replace(b"\x01\x0f", b"\x01\x1a")
    with pytest.raises(NoPicture, match="damaged"):
        thumbnail_of(saved(drawn(), "WEBP", exif=damaged))


def test_pixels_are_capped():
    with pytest.raises(NoPicture, match="million pixels"):
        thumbnail_of(saved(Image.new("1", (9_000, 9_000)), "PNG"))


@pytest.mark.parametrize(
    ("cell", "first"),
    [
        ("images/a b.JPG", "images/a b.JPG"),
        ("a.png,b.png", "a.png"),
        ("['a.webp', 'b.webp']", "a.webp"),
        ("a.jpg|https://shop.test/b", "https://shop.test/b"),
        ("none", ""),
    ],
)
def test_the_first_picture_of_a_cell(cell, first):
    assert (
        read_catalog(pd.DataFrame({"title": ["Mug"], "image": [cell]}), {"image": "image"}).products["image"][
            0
        ]
        == first
    )


def test_a_path_cannot_leave_the_folder(tmp_path):
    (folder := tmp_path / "shop" / "in").mkdir(parents=True)
    for path in (folder / "a.jpg", tmp_path / "secret.jpg"):
        path.write_bytes(PICTURE)
    (folder / "link.jpg").symlink_to(tmp_path / "secret.jpg")
    paths = [
        "in/a.jpg",
        "in\\a.jpg",
        str(folder / "a.jpg"),
        "../secret.jpg",
        str(tmp_path / "secret.jpg"),
        "in/link.jpg",
    ]
    pd.DataFrame({"id": list("abcdefg"), "title": "Mug", "image": [*paths, "gone.jpg"]}).to_csv(
        folder.parent / "c.csv"
    )
    found, notes = gathered(folder.parent / "c.csv", tmp_path)
    assert found == [True] * 3 + [False] * 4
    assert "lies outside the catalog's folder: 3, such as the id 'd'" in notes
    assert "is not beside the catalog file: 1" in notes


def test_a_zip_holds_the_catalog_and_its_pictures(tmp_path):
    (tmp_path / "beside.jpg").write_bytes(PICTURE)
    with zipfile.ZipFile(tmp_path / "shop.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "shop/c.csv", "id,title,image\na,Mug,in/A.jpg\nb,Pan,../../beside.jpg\nc,Pot,huge.png\n"
        )
        archive.writestr("shop/in/a.JPG", PICTURE)
        archive.writestr("shop/huge.png", bytes(decoder.MOST_BYTES + 1))
        archive.writestr("__MACOSX/shop/._c.csv", "x")
    found, notes = gathered(tmp_path / "shop.zip", tmp_path)
    assert found == [True, False, False]
    assert "larger than 25 MB: 1" in notes


def test_names_from_a_mac_are_found_in_a_zip_and_once_unpacked(tmp_path):
    table, name = "id,title,image\na,Mug,Größe.png\n", normalize("NFD", "Größe.png")
    (tmp_path / "c.csv").write_text(table, encoding="utf-8")
    (tmp_path / name).write_bytes(PICTURE)
    assert gathered(tmp_path / "c.csv", tmp_path)[0] == [True]
    for written in name, "x" * len(name.encode()):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("c.csv", table)
            archive.writestr(written, PICTURE)
        # The second gets the name's bytes without the flag that says they are UTF-8.
        (tmp_path / "shop.zip").write_bytes(packed.getvalue().replace(written.encode(), name.encode()))
        assert gathered(tmp_path / "shop.zip", tmp_path)[0] == [True]


def test_a_file_that_comes_without_its_pictures_loses_none(tmp_path):
    workspace, file = Workspace(tmp_path / "workspace"), write_shop(tmp_path / "shop")
    images = workspace.build(file, methods="tfidf").column("image").tolist()
    alone = tmp_path / "alone.csv"
    alone.write_bytes(file.read_bytes())
    assert workspace.update(alone).changed == 0
    assert workspace.build(alone, methods="tfidf").column("image").tolist() == images
    (file.parent / "images" / "red-0.jpg").write_bytes(saved(drawn("black")))
    assert workspace.update(file).changed == 1


@pytest.mark.parametrize("shop", ["http", "https"], indirect=True)
def test_links_are_fetched_on_request_and_once(shop, tmp_path):
    shop.pages |= {"/a": PICTURE, "/moved": (302, {"Location": "/a"}), "/page": b"<html>"}
    shop.pages["/busy"] = [(429, {"Retry-After": "0"}), PICTURE]
    links = [f"{shop.url}/{path}" for path in ("a", "a", "moved", "busy", "gone", "page")]
    assert not any(gathered(links, tmp_path)[0]) and not shop.asked
    found, notes = gathered(links, tmp_path, fetch=True)
    assert found == [True] * 4 + [False] * 2
    assert "answers 404: 1" in notes and "is damaged" in notes
    shop.asked.clear()
    assert gathered(links, tmp_path, fetch=True)[0] == found
    assert sorted(path for _, path in shop.asked) == ["/gone", "/page"]


def test_packed_bodies_accented_redirects_and_busy_hosts_lose_no_picture(shop, tmp_path, monkeypatch):
    pauses = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=pauses.append, time=time.time))
    shop.pages |= {
        "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(PICTURE)),
        "/moved": (302, {"Location": "/Größe 1".encode().decode("latin-1")}),
        "/Gr%C3%B6%C3%9Fe%201": PICTURE,
        "/date": [(503, {"Retry-After": formatdate(time.time() + 600, usegmt=True)}), PICTURE],
        "/odd": [(429, {"Retry-After": "soon"}), PICTURE],
    }
    links = [f"{shop.url}/{path}" for path in ("packed", "moved", "date", "odd")]
    assert all(gathered(links, tmp_path, True)[0]) and pauses == [30]
    shop.pages |= {f"/slow{n}": [(429, {})] * 6 + [PICTURE] for n in range(8)}
    assert all(gathered([f"{shop.url}/slow{n}" for n in range(8)], tmp_path, True)[0])
    shop.asked.clear()
    shop.pages |= {f"/never{n}": (429, {}) for n in range(99)}
    assert "answers 429: 99" in gathered([f"{shop.url}/never{n}" for n in range(99)], tmp_path, True)[1]
    assert len(shop.asked) < 99


@pytest.mark.parametrize("shop", ["https"], indirect=True)
def test_a_certificate_must_be_trusted_and_name_the_host(shop, tmp_path, monkeypatch):
    shop.pages["/a"] = PICTURE
    monkeypatch.setenv(downloads.ALLOWED_HOSTS, "shop.test other.test")
    found, notes = gathered([f"https://other.test:{shop.port}/a"], tmp_path, True)
    assert found == [False] and "certificate is not trusted: 1" in notes
    monkeypatch.delenv("SSL_CERT_FILE")
    _, notes = gathered([f"{shop.url}/{n}" for n in range(40)], tmp_path, True)
    assert "certificate is not trusted: 40" in notes
    assert not shop.asked


def test_a_private_address_is_not_called_even_after_a_redirect(shop, tmp_path):
    other = f"http://inner.test:{shop.port}/a"
    shop.pages |= {
        "/a": PICTURE,
        "/out": (301, {"Location": other}),
        "/file": (301, {"Location": "file:///a.jpg"}),
    }
    shop.pages["/loop"] = (302, {"Location": "/loop"})
    found, notes = gathered(
        [other, *(f"{shop.url}/{path}" for path in ("out", "file", "loop"))], tmp_path, True
    )
    assert not any(found)
    assert {host for host, _ in shop.asked} == {"shop.test"}
    assert (
        "PRODSIM_PICTURE_HOSTS: 2" in notes and "http or https" in notes and "redirected too often" in notes
    )


def test_a_download_is_capped_and_a_dead_host_is_given_up(shop, tmp_path, monkeypatch):
    shop.pages["/huge"] = bytes(decoder.MOST_BYTES + 1)
    assert "larger than" in gathered([f"{shop.url}/huge"], tmp_path, True)[1]
    tries = []

    def unknown(host):
        tries.append(host)
        raise OSError

    monkeypatch.setattr(downloads, "resolve", unknown)
    assert "does not answer: 200" in gathered([f"{shop.url}/{n}" for n in range(200)], tmp_path, True)[1]
    assert len(tries) < 20


def test_which_addresses_are_public():
    private = [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1",
        "fd00::1",
    ]
    wrapped = ["::ffff:10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::", "::10.1.2.3", "fec0::1"]
    assert not any(map(downloads.is_public, private + wrapped))
    assert all(map(downloads.is_public, ["93.184.0.1", "2a00::1"]))

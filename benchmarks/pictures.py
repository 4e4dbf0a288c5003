"""The method `picture` on the two sets of pictures: accuracy, speed, and what pictures add to `hybrid`."""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from prodsim_core import Settings, Workspace, read_catalog
from prodsim_core.catalog.schema import as_products


def photo_to_product(data: Path, folder: Path) -> None:
    workspace, photos = Workspace(folder), pd.read_csv(data / "photos.csv")
    workspace.build(data / "catalog.csv", methods="picture")
    found = workspace.match(data / "photos", k=1).table.set_index("query_id")["id"]
    right = found[[Path(photo).name for photo in photos["photo"]]].to_numpy() == photos["id"].to_numpy()
    print(
        f"Photo to product: {right.mean():.3f}; on the odd rows, which chose nothing: {right[1::2].mean():.3f}"
    )
    seconds = []
    for photo in photos["photo"][:20]:
        content = (data / photo).read_bytes() + b"new"
        started = time.perf_counter()
        workspace.similar(photo=content)
        seconds.append(time.perf_counter() - started)
    print(f"A photo query: {np.median(seconds):.2f} s")


def same_kind_and_colour(workspace: Workspace, method: str, truth: pd.DataFrame) -> float:
    key = (truth["category"] + truth["colour"]).set_axis(truth["id"])
    nearest = workspace.neighbours(method, k=1).set_index("query_id")["id"].map(key)
    asked = key[key.duplicated(keep=False)]
    return float((nearest.reindex(asked.index) == asked).mean())


def fashion(data: Path, folder: Path, first: int) -> None:
    catalog = read_catalog(data / "catalog.csv")
    truth = catalog.products[first : first + 1_000].reset_index(drop=True)

    def built(titles: pd.Series, methods: str) -> Workspace:
        products = truth[["id", "image"]].assign(title=titles)
        workspace = Workspace(folder)
        workspace.build(replace(catalog, products=as_products(products), columns={}), methods=methods)
        return workspace

    started = time.perf_counter()
    workspace = built(truth["id"], "picture")
    ours = len(truth) / (time.perf_counter() - started)
    print(f"Same kind and colour, pictures alone: {same_kind_and_colour(workspace, 'picture', truth):.3f}")
    paths = [data / path for path in truth["image"][:96]]
    alone = pictures_a_second(workspace.current.pictures.model.of_pictures, paths)
    card = pictures_a_second(as_its_card(), paths)
    print(
        f"Pictures a second: whole build {ours:.1f}, model alone {alone:.1f}, as its card runs it {card:.1f}"
    )
    words = (truth["colour"] + " " + truth["category"].str.split(" > ").str[-1]).set_axis(truth["id"])
    typed = words.value_counts().index[:50]
    right = [words[workspace.similar(text, methods="picture", k=1).table["id"][0]] == text for text in typed]
    print(f"The 50 commonest typed colours and kinds, top-1: {np.mean(right):.2f}")
    for name, titles in {
        "whole": truth["title"],
        "cut": truth["title"].str.split().str[:2].str.join(" "),
    }.items():
        figures = [
            same_kind_and_colour(built(titles, each), "hybrid", truth)
            for each in ("hybrid", "hybrid,picture")
        ]
        print(f"hybrid on {name} titles: {figures[0]:.3f} without pictures, {figures[1]:.3f} with them")


def as_its_card() -> Callable[[list[Image.Image]], object]:
    import torch
    from transformers import AutoModel, AutoProcessor

    name = Settings().picture_model
    model, processor = AutoModel.from_pretrained(name), AutoProcessor.from_pretrained(name)
    return torch.no_grad()(
        lambda images: model.get_image_features(**processor(images=images, return_tensors="pt"))
    )


def pictures_a_second(look: Callable[[list[Image.Image]], object], paths: list[Path]) -> float:
    started = time.perf_counter()
    for start in range(0, len(paths), 4):
        look([Image.open(path).convert("RGB") for path in paths[start : start + 4]])
    return len(paths) / (time.perf_counter() - started)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="The folder that holds pictures/grocery and pictures/fashion."
    )
    parser.add_argument("--first", type=int, default=0, help="The first of the 1,000 fashion rows.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        photo_to_product(arguments.data / "pictures" / "grocery", Path(scratch, "grocery"))
        fashion(arguments.data / "pictures" / "fashion", Path(scratch, "fashion"), arguments.first)

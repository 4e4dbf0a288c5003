import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.matching.matcher import Matcher

SHOP = {
    "s21": ("Samsung Galaxy S21 128 GB Phantom Grey", ""),
    "s21 again": ("SAMSUNG Galaxy S21 (128GB) phantom gray", ""),
    "s21+": ("Samsung Galaxy S21+ 128 GB Phantom Grey", ""),
    "s21 256": ("Samsung Galaxy S21 256 GB Phantom Grey", ""),
    "c++": ("Beginning C++ Programming for Games, Paperback", ""),
    "c#": ("Beginning C# Programming for Games, Paperback", ""),
    "+2.5": ("Lumora Classic Reading Glasses +2.5", ""),
    "-2.5": ("Lumora Classic Reading Glasses -2.5", ""),
    "half inch": ("Brassfit Copper Pipe Clamp 1/2 inch", ""),
    "1-2 inch": ("Brassfit Copper Pipe Clamp 1-2 inch", ""),
    "rice 1": ("Ferndale Aged Basmati Rice 1 kg", ""),
    "rice 1 again": ("Ferndale Aged Basmati Rice, 1000g", ""),
    "rice": ("Ferndale Aged Basmati Rice", ""),
    "rice 5": ("Ferndale Aged Basmati Rice 5 kg", ""),
    "cola": ("Zingo Cherry Cola Can 330 ml", ""),
    "cola 6": ("Zingo Cherry Cola Can 6 x 330 ml", ""),
    "pen": ("Stabilo Point 88 fineliner pen", "4006381333931"),
    "tissues": ("Softly facial tissues family box", "036000291452"),
    "kettle": ("Boilwell steel kettle with whistle", "4012345000016"),
    "sandals": ("Strandy cork sandals", "4012345000016"),
    "hose": ("Aquaro garden hose reel", "4012345000009"),
    "phone": ("Panasonic KX-TG4323B Cordless Phone", ""),
    "phone again": ("Panasonic Expandable Digital Cordless Phone System - KXTG4323B", ""),
    "other phone": ("Panasonic KX-TG6413T Cordless Phone", ""),
    **{
        f"placeholder {n}": (title, "5012345678900")
        for n, title in enumerate(["Oak stool", "Wool rug", "Tin mug", "Desk fan", "Yoga mat"])
    },
}


@pytest.fixture(scope="session")
def shop_folder(catalog, tmp_path_factory):
    """The listings of SHOP, under their names as ids, among 300 generated ones."""
    folder = tmp_path_factory.mktemp("shop")
    planted = pd.DataFrame([(name, *cells) for name, cells in SHOP.items()], columns=["id", "title", "EAN"])
    pd.concat([planted, catalog.products[["id", "title"]][:300]]).to_csv(folder / "shop.csv", index=False)
    Workspace(folder / "workspace").build(folder / "shop.csv", methods=["hybrid"])
    Workspace(folder / "plain").build(folder / "shop.csv", methods=["tfidf"])
    return folder


@pytest.fixture(scope="session")
def shop(shop_folder):
    return Workspace(shop_folder / "workspace").current


@pytest.fixture(scope="session")
def matcher(shop):
    return Matcher.of(shop)

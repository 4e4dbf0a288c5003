"""Generated pictures, a catalog of them, and a tiny untrained picture model."""

import io
import random

import pandas as pd
from PIL import Image, ImageDraw

COLOURS = ("red", "green", "blue", "orange")
NAMES = ("alpine", "boreal", "coastal", "dune", "ember", "fjord")


def drawn(colour="red", seed=0):
    """A patterned cushion on white. Each seed gives another pattern."""
    picture, dice = Image.new("RGB", (240, 240), "white"), random.Random(f"{colour}{seed}")
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((30, 30, 210, 210), 20, colour)
    for _ in range(45):
        x, y, size = dice.randrange(34, 185), dice.randrange(34, 185), dice.randrange(8, 22)
        pen.ellipse((x, y, x + size, y + size), dice.choice(["black", "white"]))
    return picture


def saved(picture, kind="JPEG", **options):
    written = io.BytesIO()
    picture.save(written, kind, **options)
    return written.getvalue()


def write_shop(folder, more=()):
    """Its titles say nothing of the colours. `more` are further (id, title, picture)."""
    listed = [
        (f"{colour}-{seed}", f"Cushion {name} {NAMES[(seed + step + 1) % 6]} line", drawn(colour, seed))
        for step, colour in enumerate(COLOURS)
        for seed, name in enumerate(NAMES)
    ]
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for product_id, title, picture in [*listed, *more]:
        if picture:
            (folder / "images" / f"{product_id}.jpg").write_bytes(saved(picture))
        rows.append((product_id, title, f"images/{product_id}.jpg"))
    pd.DataFrame(rows, columns=["id", "title", "image"]).to_csv(folder / "catalog.csv", index=False)
    return folder / "catalog.csv"


def write_model(folder, seed=0):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    torch.manual_seed(seed)
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.SiglipConfig(
        text_config=size | {"vocab_size": 8, "max_position_embeddings": 8},
        vision_config=size | {"image_size": 32, "patch_size": 8},
    )
    transformers.SiglipModel(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "SiglipImageProcessor", "size": {"height": 32, "width": 32}}'
    )
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(("?", *COLOURS))}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?").save_pretrained(folder)
    return str(folder)

"""A picture's bytes -> the small upright RGB picture that everything else works on."""

import io

from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

from prodsim_core.runtime.errors import ProdsimError

MOST_BYTES, MOST_PIXELS = 25 * 2**20, 64_000_000
SIDE = 320
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP")

register_heif_opener()


class NoPicture(ProdsimError):
    """The message completes "The picture …"."""


def within_limit(content: bytes) -> bytes:
    """For what was read with `read(MOST_BYTES + 1)`."""
    if len(content) > MOST_BYTES:
        raise NoPicture(f"is larger than {MOST_BYTES >> 20} MB")
    return content


def thumbnail_of(content: bytes) -> bytes:
    """A JPEG on white, without the original's metadata, such as where a photo was taken."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            opened.draft(None, (2 * SIDE, 2 * SIDE))
            picture = ImageOps.exif_transpose(opened)
            if picture.mode == "I;16":
                picture = picture.point(lambda value: value / 256)
            picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
            return as_jpeg(picture, SIDE)
    except Image.DecompressionBombError:
        raise NoPicture(f"has more than {MOST_PIXELS // 10**6} million pixels") from None
    except Exception:  # On damaged bytes, each of Pillow's decoders raises what it likes.
        raise NoPicture("is damaged, or is not a JPEG, PNG, WebP, GIF, AVIF, HEIC or BMP") from None


def as_jpeg(picture: Image.Image, side: int) -> bytes:
    picture.thumbnail((side, side))
    flat, written = Image.new("RGB", picture.size, "white"), io.BytesIO()
    flat.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    flat.save(written, "JPEG", quality=90)
    return written.getvalue()

"""Picture files. Only their pixels are kept, so where a photo was taken is never stored."""

import hashlib
import warnings
from collections.abc import Iterator

import pi_heif
from PIL import Image as Pillow
from PIL import ImageSequence, UnidentifiedImageError

from inglenook.core.errors import UserError
from inglenook.core.messages import Image
from inglenook.core.phrases import Phrase
from inglenook.documents.limits import Budget
from inglenook.documents.scans import MAX_SCANS, TOO_MANY_SCANS, page_name
from inglenook.documents.source import Source
from inglenook.pictures.decoding import MAX_PIXELS, PHOTO_FORMATS, as_seen, encoded

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "HEIF")
_MAX_PIXELS_OF_ALL_PAGES = 500_000_000  # Fifty pages of A4, at 300 to the inch, have 435 million.
_SUBFILE_TYPE = 254  # A TIFF tag, whose lowest bit marks a thumbnail.
_TOO_MANY_PIXELS = Phrase(
    "errors", "{path} has more than {limit} million pixels. Attach a smaller copy."
)
_UNKNOWN = Phrase(
    "errors", "{path} is damaged, or no picture of a known kind. Save it again as PNG or JPEG."
)

pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Pillow.MAX_IMAGE_PIXELS = None  # Its limit names no file, and only warns at first.


def read_pictures(source: Source) -> Iterator[Image]:
    """A TIFF gives each of its pages, and an animation its first frame."""
    source.check_size()
    name, budget = source.name, source.budget
    with warnings.catch_warnings(action="ignore"):  # Of faulty metadata, which isn't kept.
        try:
            picture = Pillow.open(source.file, formats=_FORMATS)
        except UnidentifiedImageError:
            raise UserError(_UNKNOWN, path=budget.path) from None
        pages = _pages(picture, budget)
        if picture.format in ("GIF", "PNG", "WEBP") and getattr(picture, "is_animated", False):
            name = f"{name} (first frame)"
        for page in reversed(pages[1:]):  # Damage shows sooner so: storing takes far longer.
            picture.seek(page)
            budget.found_pixels(picture.width * picture.height)
            picture.load()
        for number, page in enumerate(pages, 1):
            if len(pages) > 1 or picture.format == "TIFF":
                picture.seek(page)
            budget.found_pixels(picture.width * picture.height)
            own_name = page_name(name, number) if len(pages) > 1 else name
            yield stored(as_seen(picture), own_name, lossy=picture.format in PHOTO_FORMATS)


def stored(picture: Pillow.Image, name: str, *, lossy: bool) -> Image:
    data, media_type = encoded(picture, lossy=lossy)
    return Image(hashlib.sha256(data).hexdigest(), media_type, name, data=data)


def _pages(picture: Pillow.Image, budget: Budget) -> list[int]:
    """Checks the limits on all of them, before any is decoded."""
    pages, pixels = [], 0
    frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
    for index, frame in enumerate(frames):
        if frame.width * frame.height > MAX_PIXELS:
            raise UserError(_TOO_MANY_PIXELS, path=budget.path, limit=MAX_PIXELS // 10**6)
        if (pixels := pixels + frame.width * frame.height) > _MAX_PIXELS_OF_ALL_PAGES:
            limit = _MAX_PIXELS_OF_ALL_PAGES // 10**6
            raise UserError(_TOO_MANY_PIXELS, path=budget.path, limit=limit)
        if not index or not frame.getexif().get(_SUBFILE_TYPE, 0) & 1:
            pages.append(index)
        if len(pages) > MAX_SCANS:
            raise UserError(TOO_MANY_SCANS, path=budget.path)
    return pages

"""Validates a logo, and converts it to the small PNG that settings, links and reports hold."""

import base64
import io
import warnings

from forecast.core.errors import ForecastError

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MAX_MEGABYTES = 5
MAX_MEGAPIXELS = 25
# In pixels. Even an incompressible image of this size is within settings.MAX_LOGO_LENGTH.
STORED_SIZE = (720, 240)


def convert_logo(content: bytes) -> bytes:
    """Return the image `content` as a PNG of at most STORED_SIZE, without its metadata."""
    from PIL import Image, ImageOps

    too_large_hint = f"Use one of at most {MAX_MEGABYTES} MB and {MAX_MEGAPIXELS} megapixels."
    if len(content) > MAX_MEGABYTES * 1e6:
        raise ForecastError(f"The logo is {len(content) / 1e6:.1f} MB.", too_large_hint, code="logo_too_large")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 1e6:
            raise Image.DecompressionBombError
        pixels = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise ForecastError("The logo has too many pixels.", too_large_hint, code="logo_too_large") from None
    except (OSError, SyntaxError, ValueError):
        raise _build_invalid_logo_error() from None
    pixels.thumbnail(STORED_SIZE)
    pixels.info.clear()
    pixels.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def encode_logo(content: bytes) -> str:
    """Return the value of `ReportDetails.logo` for the image file `content`."""
    return base64.b64encode(convert_logo(content)).decode()


def decode_logo(text: str) -> bytes:
    """Return `ReportDetails.logo` as a PNG. It is validated again, because a settings file can hold anything."""
    try:
        content = base64.b64decode(text, validate=True)
    except ValueError:
        raise _build_invalid_logo_error() from None
    return content and convert_logo(content)


def _build_invalid_logo_error() -> ForecastError:
    return ForecastError("The logo is not a readable image.", "Use a PNG, JPEG, GIF or WebP file.", code="invalid_logo")

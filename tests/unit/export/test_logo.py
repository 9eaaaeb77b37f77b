import io

import pytest
from PIL import Image

from forecast import ForecastError
from forecast.export import logo


def make_image(size, mode="RGB", image_format="PNG"):
    Image.new(mode, size).save(stream := io.BytesIO(), image_format)
    return stream.getvalue()


@pytest.mark.parametrize(("mode", "image_format"), [("CMYK", "JPEG"), ("P", "GIF"), ("RGBA", "WEBP")])
def test_logo_is_stored_as_a_small_png(mode, image_format):
    image = Image.open(io.BytesIO(logo.decode_logo(logo.encode_logo(make_image((1440, 300), mode, image_format)))))
    assert (image.format, image.size) == ("PNG", (720, 150))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "invalid_logo"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "invalid_logo"),
        (make_image((400, 400))[:200], "invalid_logo"),
        (bytes(6_000_000), "logo_too_large"),
        (make_image((6000, 6000), "1"), "logo_too_large"),
    ],
    ids=["empty", "svg", "truncated", "megabytes", "megapixels"],
)
def test_unusable_logo_is_an_error(content, code):
    with pytest.raises(ForecastError) as error:
        logo.encode_logo(content)
    assert error.value.code == code


@pytest.mark.parametrize("text", ["not base64 é", "AAAA"])
def test_logo_from_a_settings_file_is_validated(text):
    with pytest.raises(ForecastError) as error:
        logo.decode_logo(text)
    assert error.value.code == "invalid_logo"

"""Bytes to UTF-8 text, and the refusal of files that are not text tables."""

import io
import re
from itertools import islice
from typing import get_args

from forecast.core.choices import Encoding
from forecast.core.errors import ForecastError
from forecast.ingest.loaders.limits import reserve_memory

HEAD_BYTES = 4096
SAMPLE_WORD_COUNT = 5000
_CANDIDATES = ("ascii", "utf-8-sig", *get_args(Encoding))
_ALIASES = {"utf-8-sig": "utf-8", "big5hkscs": "cp950"}
# Two or more letters in any candidate but UTF-16. GB18030 has digits inside its four-byte characters.
# A bar can be the second byte of a character, but beside a lone currency sign it is the separator.
_WORD = re.compile(rb"(?!\||.\|(?![\x40-\xff]))(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x40-\xff]){2,}+")
# A byte can become four in a Python string, beside three in UTF-8.
_MEMORY_PER_TRANSCODED_BYTE = 7
_FORMAT_NAMES = {"pdf": "a PDF", "image": "an image", "markup": "a web page or XML", "json": "JSON"}
# A header such as <DATE> is no markup, since nothing closes it.
_OTHER_FORMAT = re.compile(r"\s*+(?:(?P<pdf>%PDF)|(?P<json>\[?\s*\{)|(?P<markup><(?i:[!?]|html)|<(?s:.*)</\w))")


def detect_encoding(data: bytes) -> str:
    """Return 'ascii' or a member of Encoding. Raises ForecastError if `data` is not text."""
    import chardet

    sample = _select_sample(data)
    result = chardet.detect(
        sample,
        include_encodings=_CANDIDATES,
        max_bytes=max(len(sample), 1),
        compat_names=False,
        empty_input_encoding="cp1252",
    )
    if result["encoding"] is None:
        raise _make_format_error(result["mime_type"] or "")
    return _ALIASES.get(result["encoding"], result["encoding"])


def _select_sample(data: bytes) -> bytes:
    """Return the bytes that tell encodings apart. A table is mostly digits, which outweigh its words in chardet."""
    if data.isascii():
        return data[:HEAD_BYTES]
    if b"\0" in data[:HEAD_BYTES]:  # UTF-16, or not text
        return data
    words = (match[0] for line in io.BytesIO(data) if not line.isascii() for match in _WORD.finditer(line))
    return b" ".join(dict.fromkeys(islice((word for word in words if not word.isascii()), SAMPLE_WORD_COUNT)))


def transcode_to_utf8(data: bytes, encoding: str) -> bytes:
    """Return `data` in UTF-8, without NUL characters."""
    if encoding != "ascii":
        reserve_memory(_MEMORY_PER_TRANSCODED_BYTE * len(data))
        data = data.decode(encoding, errors="replace").encode()
    return data.replace(b"\0", b"")


def validate_text(text: str) -> None:
    """Raise ForecastError if `text`, the start of a file, is empty or in another format."""
    if not text or text.isspace():
        raise ForecastError("The file is empty.", "Add a column of months and a column of amounts.", code="empty_file")
    if match := _OTHER_FORMAT.match(text):
        raise _make_format_error(match.lastgroup or "")


def _make_format_error(media_type: str) -> ForecastError:
    description = next((name for key, name in _FORMAT_NAMES.items() if key in media_type), "binary data")
    hint = "Save or export the figures as .xlsx or .csv, or copy and paste the cells."
    return ForecastError(f"The file is {description}, not a spreadsheet.", hint, code="unsupported_format")

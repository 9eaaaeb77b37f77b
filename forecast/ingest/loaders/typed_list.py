"""A typed list of labels and amounts, such as "January 12,000", which has no delimiter that a parser could use."""

import re
from itertools import pairwise

from forecast.core.errors import ForecastError

# One word with an optional year (Jan, Q1 2024, Jan-24), or a date (Jan 5, 2024; 2024-01; 31/01/2024).
_LABEL = r"[^\W\d_]+\.?(?: \d\d?, (?:19|20)\d\d|\d?(?:[ -]\d{4}|[-']\d\d)?)|\d{1,4}(?:[-/.]\d{1,4}){1,2}"
_DIGITS = r"\d+(?:\.\d+)?|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d\d)?"
_ENTRY = re.compile(
    rf"(?P<label>{_LABEL})(?P<delimiter> *[:=,] *| +[-–] +| +)(?P<amount>-?[$€£¥₹]?(?:{_DIGITS})(?: ?[$€£kKM])?)"
)
# A currency symbol or a leading zero shows that a comma groups digits: no cell is written 050.
_GROUPED_AMOUNT = re.compile(r"[$€£¥₹].*,|,0\d\d|\.\d{3},")


def split_typed_list(lines: list[str]) -> list[tuple[str, str]] | None:
    """Return a label and an amount for each of `lines`, or None if they are not such a list.

    Raises ForecastError if they could equally be comma-separated, as "Jan 24,500" and "May,12,500" can.
    """
    texts = [line.strip() for line in lines]
    header = next(filter(None, texts), "")
    has_header = not re.search(r"\d", header)
    matches = {text: _ENTRY.fullmatch(text) for text in texts if text and not (has_header and text == header)}
    entries = [match for match in matches.values() if match]
    if len(entries) < max(len(matches), 2) or any(
        first["label"] == second["label"] for first, second in pairwise(entries)
    ):
        return None
    is_grouped = any(_GROUPED_AMOUNT.search(entry["amount"]) for entry in entries)
    has_comma_in_date = all("," in entry["label"] for entry in entries)
    has_named_columns = has_header and re.search(r"[,;|\t]", header) is not None
    if any("," in entry["delimiter"] for entry in entries):
        examples = [entry for entry in entries if entry["delimiter"] == "," and "," in entry["amount"]]
        is_ambiguous = bool(examples) and not (is_grouped or has_named_columns)
        is_list = (is_grouped or has_comma_in_date) and (not has_named_columns or header.count(",") == 1)
    else:
        examples, is_list = entries, not has_named_columns
        is_ambiguous = is_list and not is_grouped and _has_constant_prefix(entries)
    if is_ambiguous:
        problem = f"The last comma in '{examples[0][0]}' could separate two cells or group the digits of one amount."
        hint = "Put a comma and a space between the cells of each line."
        raise ForecastError(problem, hint, code="ambiguous_comma")
    if not is_list:
        return None
    cells = {entry[0]: (entry["label"], entry["amount"]) for entry in entries}
    first_name, _, second_name = header.partition("," if "," in header else " ")
    return [cells.get(text) or ((first_name, second_name) if text else ("", "")) for text in texts]


def _has_constant_prefix(entries: list[re.Match[str]]) -> bool:
    """Whether the digits before each comma could be a two-digit year, or the same day of each month."""
    prefixes = [entry["amount"].partition(",")[0] for entry in entries if re.match(r"\d\d?,", entry["amount"])]
    changes = [pair for pair in pairwise(prefixes) if pair[0] != pair[1]]
    return len(prefixes) == len(entries) and len(changes) <= len(entries) / 3

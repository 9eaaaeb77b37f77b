"""Text columns whose values, as a set, are statuses, kinds of transaction or directions of money."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pyarrow.compute as pc

from forecast.core.arrays import Floats
from forecast.ingest.detection import relations
from forecast.ingest.loaders.sheets import TextArray
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import BLANK, CategoricalColumn, CategoryColumns

MAX_VALUES, MAX_UNNAMED_STATUSES = 60, 8
MAX_CODE_LENGTH = 2
# The share of a column's values that must be known words: with a heading that agrees, and without one.
MIN_SHARE_WITH_HEADING, MIN_SHARE_WITHOUT_HEADING = 0.5, 0.6


class Role(Enum):
    UNKNOWN = auto()
    SETTLED = auto()
    UNDECIDED = auto()
    FAILED = auto()
    REVERSED = auto()
    SALE = auto()
    INVOICE = auto()
    PAYMENT = auto()
    REFUND = auto()
    HOLD = auto()
    TRANSFER = auto()
    EXPENSE = auto()
    INFLOW = auto()
    OUTFLOW = auto()


# In each table, the first list that matches a value gives its role.
STATUS_WORDS = {
    keywords.UNDECIDED: Role.UNDECIDED,
    keywords.FAILED: Role.FAILED,
    keywords.WAS_REFUNDED + keywords.REVERSAL: Role.REVERSED,
    keywords.SETTLED: Role.SETTLED,
}
KIND_WORDS = {
    keywords.HOLD_ROW: Role.HOLD,
    keywords.FAILED: Role.FAILED,
    keywords.REVERSAL + keywords.WAS_REFUNDED + keywords.DISCOUNT: Role.REFUND,
    keywords.TRANSFER: Role.TRANSFER,
    keywords.EXPENSE_ROW: Role.EXPENSE,
    keywords.SALES_RECEIPT: Role.SALE,
    keywords.PAYMENT_ROW: Role.PAYMENT,
    keywords.INVOICE_ROW: Role.INVOICE,
    keywords.SALE_ROW: Role.SALE,
}
INCOME_ROLES = {Role.SALE, Role.INVOICE, Role.PAYMENT}
_STATUS_VOCABULARY = sum(STATUS_WORDS, keywords.PARTLY + keywords.NEGATION + keywords.DOCUMENT + keywords.PAYMENT_ROW)
_KIND_VOCABULARY = sum(KIND_WORDS, keywords.DOCUMENT)
_OTHER_SUBJECTS = keywords.UNRELATED_STATUS + keywords.REFUND + keywords.REVERSAL + keywords.TRANSFER


@dataclass(frozen=True)
class TypedColumn:
    """A column with the role of each of its values. `is_certain` is unset if the set could mean something else."""

    name: str
    categories: CategoricalColumn
    roles: Mapping[str, Role]
    is_certain: bool = True

    def list_values(self, *roles: Role) -> list[str]:
        return [value for value, role in self.roles.items() if role in roles]

    def sum_amounts(self, amounts: Floats, *roles: Role) -> float:
        return float(np.nansum(amounts[self.categories.match_rows(self.list_values(*roles))]))

    def measure_known_share(self, vocabulary: keywords.KeywordMatcher | None = None) -> float:
        """Return the share of values with a role, and with no word outside `vocabulary`, as "Draft beer" has."""
        known = [value for value, role in self.roles.items() if role is not Role.UNKNOWN]
        return len([value for value in known if not (vocabulary and vocabulary.remove_matches(value))]) / len(
            self.roles
        )


def detect_row_types(labels: CategoryColumns, amounts: Floats) -> list[TypedColumn]:
    """Return the columns of statuses, kinds and directions. `amounts` is the main column."""
    typed_columns = []
    for name in labels.texts:
        typed = None
        if len(labels.get_sample(name).names) <= MAX_VALUES and len(labels[name].names) <= MAX_VALUES:
            roles = {value: Role.UNKNOWN for value in labels[name].names if value != BLANK}
            column = TypedColumn(name, labels[name], roles)
            typed = roles and (
                _parse_directions(column, amounts) or _parse_kinds(column, amounts) or _parse_statuses(column)
            )
        if typed := typed or _parse_descriptions(name, labels):
            typed_columns.append(typed)
    # Beside a column that marks the sales, "credit" and "debit" under an unknown heading are kinds of card.
    has_sales = any(typed.list_values(Role.SALE) for typed in typed_columns)
    return [typed for typed in typed_columns if typed.is_certain or not (has_sales and typed.list_values(Role.OUTFLOW))]


def classify_kind(value: str) -> Role:
    return next((role for words, role in KIND_WORDS.items() if value in words), Role.UNKNOWN)


def classify_status(value: str) -> Role:
    role = next((role for words, role in STATUS_WORDS.items() if value in words), Role.UNKNOWN)
    if role in (Role.FAILED, Role.REVERSED) and value in keywords.PARTLY + keywords.NEGATION:
        # "Not returned" counts, but "not approved" is a failure only as a whole.
        return role if keywords.FAILED.matches_whole(value) else Role.SETTLED
    is_refund_row = keywords.REVERSAL.matches_whole(value) and value not in keywords.WAS_REFUNDED
    return Role.REFUND if role is Role.REVERSED and is_refund_row else role


def _parse_statuses(column: TypedColumn) -> TypedColumn | None:
    roles = {value: classify_status(value) for value in column.roles}
    typed, has_heading = replace(column, roles=roles), column.name in keywords.STATUS
    if column.name in _OTHER_SUBJECTS:
        # Such a status describes something other than the sale, except where it says that the sale was undone.
        reversals = dict.fromkeys(typed.list_values(Role.REVERSED), Role.REVERSED)
        return replace(column, roles=reversals) if has_heading and reversals else None
    known_share = typed.measure_known_share(_STATUS_VOCABULARY)
    settled, unknown = typed.list_values(Role.SETTLED), typed.list_values(Role.UNKNOWN)
    if has_heading:
        # One word can be a coincidence among codes, as "OK" is among US states.
        are_codes = all(len(value) <= MAX_CODE_LENGTH for value in roles)
        is_status = (known_share > 0 and not are_codes) or typed.measure_known_share() >= MIN_SHARE_WITH_HEADING
        is_status = is_status or _has_private_statuses(column)
    else:
        is_status = known_share >= MIN_SHARE_WITHOUT_HEADING and 0 < len(settled) < len(roles) - len(unknown)
    if not is_status:
        # "Cancelled" among a few words of an unknown language may still be a status.
        failures = [
            value for value in roles if keywords.FAILED.matches_whole(value) and value not in keywords.WEAK_STATUS
        ]
        is_possible = failures and len(roles) <= MAX_UNNAMED_STATUSES
        return replace(column, roles=dict.fromkeys(failures, Role.UNDECIDED)) if is_possible else None
    if column.name in keywords.DELIVERY:
        roles |= dict.fromkeys(typed.list_values(Role.UNKNOWN, Role.UNDECIDED), Role.SETTLED)
    elif unknown and not settled:
        counts = dict(zip(column.categories.names, np.bincount(column.categories.codes), strict=False))
        roles[max([*unknown, BLANK], key=lambda value: counts.get(value, 0))] = Role.SETTLED
    return replace(
        column, roles={value: Role.UNDECIDED if role is Role.UNKNOWN else role for value, role in roles.items()}
    )


def _has_private_statuses(column: TypedColumn) -> bool:
    """Whether the heading alone makes a few unknown values statuses. "State" does so only for single characters."""
    is_ambiguous = column.name in keywords.AMBIGUOUS_STATUS and any(len(value) > 1 for value in column.roles)
    return 1 < len(column.categories.names) <= MAX_UNNAMED_STATUSES and not is_ambiguous


def _parse_kinds(column: TypedColumn, amounts: Floats) -> TypedColumn | None:
    if keywords.REFUND_FLAG.matches_whole(column.name):
        return replace(
            column, roles={value: Role.REFUND for value in column.roles if not keywords.NO.matches_whole(value)}
        )
    typed = replace(column, roles={value: classify_kind(value) for value in column.roles})
    roles = set(typed.roles.values())
    if roles <= INCOME_ROLES | {Role.UNKNOWN, Role.FAILED} and not {Role.INVOICE, Role.PAYMENT} <= roles:
        return None
    if not roles & INCOME_ROLES or any(map(keywords.PAYMENT_METHOD.matches_whole, column.roles)):
        # "Single" and "Return" may be tickets, and "Card" and "Transfer" are ways to pay.
        refunds = [
            value
            for value in column.roles
            if keywords.REVERSAL.matches_whole(keywords.EXPENSE_ROW.remove_matches(value))
        ]
        if not refunds or column.name not in keywords.ROW_KIND:
            return None
        is_certain = all(value in keywords.REFUND for value in refunds)
        return replace(column, roles=dict.fromkeys(refunds, Role.REFUND), is_certain=is_certain)
    is_certain = typed.measure_known_share(_KIND_VOCABULARY) >= MIN_SHARE_WITHOUT_HEADING
    has_heading = column.name in keywords.ROW_KIND + keywords.STATUS
    is_confirmed = Role.UNKNOWN not in roles and typed.sum_amounts(amounts, Role.EXPENSE) < 0
    if not (is_certain or is_confirmed or (has_heading and typed.measure_known_share() >= MIN_SHARE_WITH_HEADING)):
        return None
    if column.name in keywords.STATUS and Role.SETTLED in map(classify_status, column.roles):
        return None
    # On a bank statement a "payment" is money out.
    has_income = typed.sum_amounts(amounts, Role.INVOICE) > 0 or typed.sum_amounts(amounts, *INCOME_ROLES) >= 0
    return replace(typed, is_certain=is_certain) if has_income else None


def _parse_descriptions(name: str, labels: CategoryColumns) -> TypedColumn | None:
    """Return the kinds of a column of free text, nearly all of which starts with "Invoice" or "Payment"."""
    first_words = {
        keywords.normalize_text(cell).partition(" ")[0] for cell in labels.get_sample(name).names[:MAX_VALUES]
    }
    if len(first_words) > MAX_UNNAMED_STATUSES or Role.INVOICE not in map(classify_kind, first_words):
        return None
    sample = _extract_first_words(labels.sample_text(name))
    roles = {word: classify_kind(word) for word in sample.names}
    known = [word for word, role in roles.items() if role in (Role.INVOICE, Role.PAYMENT, Role.REFUND)]
    if not {Role.INVOICE, Role.PAYMENT} <= set(roles.values()) or sample.match_rows(known).mean() < relations.MIN_SHARE:
        return None
    return TypedColumn(name, _extract_first_words(labels.texts[name]), {word: roles[word] for word in known})


def _extract_first_words(text: TextArray) -> CategoricalColumn:
    return CategoricalColumn.from_text(pc.replace_substring_regex(text, r"(?s)^\s*(\pL*).*", r"\1"))


def _parse_directions(column: TypedColumn, amounts: Floats) -> TypedColumn | None:
    def classify_direction(value: str) -> Role:
        if value == "+" or keywords.INFLOW.matches_whole(value):
            return Role.INFLOW
        return Role.OUTFLOW if value == "-" or keywords.OUTFLOW.matches_whole(value) else Role.UNKNOWN

    name, roles = column.name, {value: classify_direction(value) for value in column.roles}
    if set(roles.values()) != {Role.INFLOW, Role.OUTFLOW} or name in keywords.METHOD_HEADING:
        return None
    typed = replace(column, roles=roles)
    has_heading = name in keywords.DIRECTION + keywords.ROW_KIND or (
        name in keywords.INFLOW and name in keywords.OUTFLOW
    )
    return replace(typed, is_certain=has_heading or typed.sum_amounts(amounts, Role.OUTFLOW) < 0)

"""Which transactions are revenue: a sale counts once, a refund is subtracted, and money out is left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecast.core.arrays import Bools, Floats
from forecast.core.messages import Message
from forecast.ingest.detection import relations
from forecast.ingest.detection.bookkeeping import list_journal_rules, list_summary_rules
from forecast.ingest.detection.columns import Columns
from forecast.ingest.detection.headings import MONEY_SCORE, interpret_heading
from forecast.ingest.detection.measures import MAX_RELATED_COLUMNS
from forecast.ingest.detection.refunds import find_refund_deduction
from forecast.ingest.detection.row_types import Role, TypedColumn
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import BLANK, CategoryColumns
from forecast.ingest.transforms.keys import match_one_to_one
from forecast.ingest.transforms.records import Measure
from forecast.ingest.transforms.row_rules import RowRule

# Negative amounts as a share of the positive ones. Up to the first they are refunds; from the second, spending.
MAX_REFUND_SHARE, MIN_SPENDING_SHARE = 0.25, 0.5
# Above the first share the signs may be an accountant's, in which sales are negative; above the second they are.
MAX_SPENDING_SHARE, MIN_INVERTED_SHARE = 3, 10
MIN_SPENDING_ROW_RATIO = 1.5


@dataclass(frozen=True)
class Transactions:
    """A table's rows as transactions. `is_ledger` is set if the sign of a row may be its direction."""

    columns: Columns
    labels: CategoryColumns
    typed_columns: list[TypedColumn]
    is_ledger: bool

    def list_rules(self) -> list[RowRule]:
        """Return the rules in the order in which they apply. One that would cover every row is a misreading."""
        journal_rules = list_journal_rules(self.columns, self.labels) if self.is_ledger else []
        rules = [
            rule
            for typed in self.typed_columns
            if not journal_rules or typed.list_values(Role.SETTLED)
            for value in typed.roles
            if (rule := self._build_value_rule(typed, value)) is not None
        ]
        rules = [rule for rule in (*rules, *self._list_flag_rules()) if not rule.rows.all()]
        if journal_rules:
            return [*journal_rules, *rules]
        if self.is_ledger:
            rules[:0] = list_summary_rules(self.columns, self.labels, self.typed_columns)
            rules += filter(None, [self._build_outflow_rule(rules)])
        # A question concerns only the rows that no certain rule has settled.
        rules.sort(key=lambda rule: (rule.is_uncertain, rule.action != "exclude"))
        return [*self._list_debit_refund_rules(), *rules, *filter(None, [self._deduction])]

    @property
    def _amounts(self) -> Floats:
        return self.columns.main.values

    @property
    def _measures(self) -> list[Measure]:
        return self.columns.measures[:MAX_RELATED_COLUMNS]

    @cached_property
    def _deduction(self) -> RowRule | None:
        return find_refund_deduction(self.columns.main, self._measures)

    @cached_property
    def _debits(self) -> Measure | None:
        """The column of money out, if the main one is money in and no row has both."""
        candidates = self._measures if keywords.INFLOW.matches_whole(self.columns.main.name) else []
        debits = (item for item in candidates if keywords.OUTFLOW.matches_whole(item.name))
        return next((item for item in debits if not np.nan_to_num(item.values * self._amounts).any()), None)

    @cached_property
    def _is_signed(self) -> bool:
        """Whether fees and spending are negative or debits, so that a positive refund is money coming back in."""
        rows = (self._amounts < 0) & ~self._match_roles(Role.TRANSFER, Role.PAYMENT)
        for typed in self.typed_columns:
            rows &= ~typed.categories.match_rows([value for value in typed.roles if value in keywords.DISCOUNT])
        return bool(self._debits or rows.any())

    @cached_property
    def _has_invoices(self) -> bool:
        """Whether invoices are counted. In a payment account they are memos that move no money."""
        return bool((self._amounts[self._match_roles(Role.INVOICE) & ~self._match_roles(Role.OUTFLOW)] > 0).any())

    def _match_roles(self, *roles: Role) -> Bools:
        rows = np.zeros(len(self._amounts), dtype=bool)
        for typed in self.typed_columns:
            if values := typed.list_values(*roles):
                rows |= typed.categories.match_rows(values)
        return rows

    def _drop_deducted(self, rows: Bools) -> Bools:
        """A refund that has its own column is taken off there, and not a second time."""
        return rows & ~self._deduction.rows if self._deduction else rows

    def _drop_matched(self, rows: Bools) -> Bools:
        """Return `rows` without one for each refund row of the same amount that is subtracted."""
        is_refund = self._match_roles(Role.REFUND) & ~self._match_roles(Role.FAILED)
        is_refund &= self._amounts < 0 if self._is_signed else True
        rows = rows & ~is_refund
        return rows & ~match_one_to_one(self._amounts, rows, np.abs(self._amounts[is_refund]))

    def _drop_refunds(self, rows: Bools) -> Bools:
        """Refunds are money out too, but they are subtracted."""
        return rows & ~self._match_roles(Role.REFUND, Role.REVERSED)

    def _build_value_rule(self, typed: TypedColumn, value: str) -> RowRule | None:
        role = typed.roles[value]
        if role in (Role.SETTLED, Role.SALE, Role.INVOICE, Role.INFLOW):
            return None
        rows = typed.categories.match_rows([value])
        has_positives, has_negatives = bool((self._amounts[rows] > 0).any()), bool((self._amounts[rows] < 0).any())

        def build_reason(name: str) -> Message:
            return Message(f"source.reason.{name}", {"column": typed.name, "value": value})

        rule = RowRule(f"{typed.name}={value}", "status", build_reason("status"), rows)
        outflow_rule = replace(rule, category="outflows", reason=build_reason("outflow_value"))
        match role:
            case Role.FAILED | Role.UNDECIDED:
                return replace(rule, is_uncertain=role is Role.UNDECIDED)
            case Role.REVERSED if not has_negatives:
                return replace(rule, rows=self._drop_matched(self._drop_deducted(rows)))
            case Role.REFUND if value in keywords.EXPENSE_ROW and self._are_fees_costs(typed):
                return replace(rule, category="not_sales", reason=build_reason("not_a_sale"))
            case Role.REFUND if self._is_signed:
                # A dispute that is won restores the sale that its refund row took off.
                rows = self._drop_matched(rows & (self._amounts > 0))
                rule = RowRule(rule.key, "not_sales", build_reason("returned_spending"), rows)
                return replace(rule, is_uncertain=not typed.is_certain) if rows.any() else None
            case Role.REFUND if not has_negatives:
                rule = RowRule(rule.key, "refunds", build_reason("refund_rows"), self._drop_deducted(rows), "negate")
                return replace(rule, is_uncertain=not typed.is_certain)
            case Role.OUTFLOW:
                return replace(outflow_rule, rows=self._drop_refunds(rows), is_uncertain=not typed.is_certain)
            case Role.UNKNOWN if has_negatives and not has_positives:
                return outflow_rule
            case Role.PAYMENT if self._has_invoices:
                return replace(rule, category="not_sales", reason=build_reason("invoice_payment"))
            case Role.HOLD | Role.TRANSFER | Role.EXPENSE:
                rule = replace(rule, category="not_sales", reason=build_reason("not_a_sale"))
                if has_positives and self._may_be_income(typed, value):
                    return replace(rule, rows=rows & (self._amounts > 0), is_uncertain=True)
                return rule
        return None

    def _may_be_income(self, typed: TypedColumn, value: str) -> bool:
        """Whether a positive fee, transfer or quote could be what a customer paid."""
        match typed.roles[value]:
            case Role.TRANSFER:
                return value in keywords.CUSTOMER_TRANSFER and not self._has_invoices
            case Role.EXPENSE:
                is_named = typed.is_certain or keywords.EXPENSE_ROW.matches_whole(value)
                is_spending = np.nansum(self._amounts[typed.categories.match_rows([value])]) < 0
                return not (is_spending or (is_named and self._is_accounting_export(typed)))
        return not (typed.is_certain or self._is_signed or keywords.HOLD_ROW.matches_whole(value))

    def _is_accounting_export(self, typed: TypedColumn) -> bool:
        return self._has_invoices or bool(typed.list_values(Role.TRANSFER))

    def _are_fees_costs(self, typed: TypedColumn) -> bool:
        """Whether the table's fees are paid by the business, and not by its customers."""
        return typed.sum_amounts(self._amounts, Role.EXPENSE) < 0 or self._is_accounting_export(typed)

    def _list_debit_refund_rules(self) -> list[RowRule]:
        """Return a rule that subtracts the refund rows among the debits."""
        if not self._debits:
            return []
        rows, amounts = np.zeros(len(self._amounts), dtype=bool), np.abs(self._debits.values)
        for typed in (typed for typed in self.typed_columns if typed.is_certain):
            values = [value for value in typed.list_values(Role.REFUND) if value not in keywords.EXPENSE_ROW]
            rows |= typed.categories.match_rows(values) & (amounts > 0)
        name, reason = self._debits.name, Message("source.reason.refund_column", {"column": self._debits.name})
        return [RowRule(name, "refunds", reason, rows, "assign", self.columns.main.name, amounts)] if rows.any() else []

    def _list_flag_rules(self) -> Iterator[RowRule]:
        """Yield a rule for each column, such as "Cancelled at", that is set only on a sale that was undone."""
        flags = {}
        for name in filter(keywords.CANCELLED_ON.matches_whole, self.labels.texts):
            values = [value for value in self.labels[name].names if not keywords.NO.matches_whole(value)]
            flags[name] = self.labels[name].match_rows(set(values) - {BLANK})
        for measure in self._measures if self.is_ledger else ():
            if keywords.CANCELLED_ON.matches_whole(measure.name) and relations.is_flag(measure.values):
                flags[measure.name] = measure.values == 1
        for name, rows in flags.items():
            yield RowRule(
                name,
                "status",
                Message("source.reason.flag", {"column": name}),
                self._drop_matched(self._drop_deducted(rows)),
            )

    def _build_outflow_rule(self, earlier_rules: list[RowRule]) -> RowRule | None:
        amounts, changes = self._amounts, self.columns.balance_changes
        if not (amounts < 0).any():
            if changes is None or any(
                typed.is_certain and typed.list_values(Role.OUTFLOW) for typed in self.typed_columns
            ):
                return None
            rows = self._drop_refunds(_find_balance_decreases(changes, self.labels) & (amounts > 0))
            return RowRule("outflows", "outflows", Message("source.reason.balance_falls"), rows)
        remaining = np.ones(len(amounts), dtype=bool)
        for rule in earlier_rules:
            remaining &= ~rule.rows
        rows, inflows = self._drop_refunds(remaining & (amounts < 0)), amounts[remaining & (amounts > 0)]
        heading = interpret_heading(self.columns.main.name)
        if heading.is_profit or heading.is_cost or not rows.any() or not len(inflows):
            return None
        share = -amounts[rows].sum() / inflows.sum()
        is_account = changes is not None or bool(self.labels.find_columns(keywords.BANK_HEADING))
        if not is_account and (share > MIN_INVERTED_SHARE or self._are_refunds(rows, inflows, share)):
            return None
        # Refunds are never most of the rows, and a column called "Sales" has no spending in it otherwise.
        is_mostly_negative = np.count_nonzero(rows) >= MIN_SPENDING_ROW_RATIO * len(inflows)
        is_large = share >= MIN_SPENDING_SHARE and heading.score >= MONEY_SCORE and not heading.is_revenue
        is_spending = (is_mostly_negative or is_large) and (share <= MAX_SPENDING_SHARE or not heading.is_revenue)
        reason = Message("source.reason.negative")
        return RowRule("outflows", "outflows", reason, rows, is_uncertain=not (is_account or is_spending))

    def _are_refunds(self, rows: Bools, inflows: Floats, share: float) -> bool:
        """Refunds are few, or repeat the amounts of sales, or come with negative quantities."""
        if share <= MAX_REFUND_SHARE:
            return bool(np.count_nonzero(rows) <= len(inflows))
        if share < MIN_SPENDING_SHARE and np.isin(-self._amounts[rows], inflows).mean() >= relations.MIN_SHARE:
            return True
        return any((measure.values[rows] < 0).any() for measure in self._measures if measure.name in keywords.QUANTITY)


def _find_balance_decreases(changes: Floats, labels: CategoryColumns) -> Bools:
    """Return the rows that lower the balance. The oldest row has no change, so it follows the rows of its category."""
    is_outflow, is_known = changes < 0, ~np.isnan(changes)
    for row in (row for row in (0, len(changes) - 1) if not is_known[row]):
        for column in labels.repeating:
            directions = is_outflow[is_known & (labels[column].codes == labels[column].codes[row])]
            is_outflow[row] |= len(directions) > 0 and directions.all()
    return is_outflow

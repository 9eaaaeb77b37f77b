"""Interprets a table's numeric columns together: the main one, each one's kind, and the budgets."""

from dataclasses import dataclass, field

from forecast.core.arrays import Floats
from forecast.core.choices import Kind
from forecast.core.messages import Message
from forecast.core.settings import Reading
from forecast.core.text import resolve_name
from forecast.ingest.detection import measures as roles
from forecast.ingest.detection.frequency import Frequency
from forecast.ingest.detection.main_measure import choose_main, is_itemized, is_order_list
from forecast.ingest.detection.quantities import MainChoice
from forecast.ingest.detection.statements import add_income_total
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.categories import CategoryColumns
from forecast.ingest.transforms.records import Measure


@dataclass(frozen=True)
class Ambiguity:
    """A decision with plausible alternatives: the `Reading` field that settles it, and its candidate values."""

    option: str
    values: tuple[str, ...]
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Columns:
    """`kinds` has an entry for each measure, and `balance_changes` each row's effect on a running balance."""

    measures: list[Measure]
    kinds: list[Kind]
    main: Measure
    is_summed: bool
    budgets: set[str]
    balance_changes: Floats | None
    amount_choices: tuple[str, ...]
    ambiguities: list[Ambiguity]
    notes: list[Message]


def interpret_columns(
    measures: list[Measure], labels: CategoryColumns, frequency: Frequency, reading: Reading
) -> Columns:
    ordinals, sample = frequency.ordinals, labels.sample_rows
    measures, total_notes = add_income_total(measures)
    measures, prices = roles.detect_market(measures, sample[::-1] if ordinals[0] > ordinals[-1] else sample)
    known_kinds: dict[str, Kind] = dict.fromkeys(prices, "price")
    budgets = roles.find_budgets(measures, ordinals)
    candidates = [measure for measure in measures if measure.name not in budgets] if budgets else measures
    balance = roles.detect_running_balance(candidates, sample) if is_itemized(frequency) and not prices else None
    if balance:
        known_kinds[candidates[balance.balance].name] = "balance"
        candidates = [item for index, item in enumerate(candidates) if index not in (balance.balance, balance.outflow)]
    if prices:
        choice = MainChoice([measure for measure in measures if measure.name == prices[0]])
    else:
        choice = choose_main(candidates, labels, frequency)

    main, names, ambiguities = choice.candidates[0], tuple(measure.name for measure in choice.candidates), []
    if reading.amount is not None:
        by_name = {measure.name: measure for measure in [*choice.candidates, *measures]}
        main = by_name[resolve_name(reading.amount, by_name, "column of amounts")]
    elif len(names) > 1:
        factors = {name: "{quantity} × {price}".format(**note.parameters) for name, note in choice.derivations.items()}
        ambiguities.append(Ambiguity("amount", names, factors))
    notes = [choice.derivations[main.name]] if main.name in choice.derivations else []
    measures = [main, *measures] if notes else measures
    # In a list of orders with no other amount, the price is what was paid.
    has_orders = is_order_list(labels, frequency)
    is_quote = prices or labels.find_columns(keywords.TICKER) or main.name in keywords.CLOSE
    if notes or (has_orders and main.name in keywords.PRICE and not is_quote):
        known_kinds[main.name] = "flow"
    kinds = [reading.kind] * len(measures) if reading.kind else roles.infer_kinds(measures, frequency, known_kinds)
    is_summed = next(kind for measure, kind in zip(measures, kinds, strict=True) if measure is main) == "flow"
    if is_summed and not reading.kind and not has_orders and roles.resembles_closes(main, ordinals):
        ambiguities.append(Ambiguity("kind", ("price", "flow")))
    if main.currency_of_row is not None:
        notes.append(Message("source.several_currencies", {"name": main.name}))
    changes = balance.changes if balance else None
    return Columns(
        measures, kinds, main, is_summed, budgets - {main.name}, changes, names, ambiguities, total_notes + notes
    )

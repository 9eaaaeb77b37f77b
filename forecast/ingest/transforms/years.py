"""Dates the months or quarters that have no year, from the column headings or the title."""

from dataclasses import replace

from forecast.core.arrays import Ints
from forecast.core.timeline import PERIODS_PER_YEAR
from forecast.ingest.detection.row_periods import unwrap_periods
from forecast.ingest.detection.time_column import YearLabel, find_year
from forecast.ingest.loaders.sheets import TextArray, dictionary_encode
from forecast.ingest.parsing import keywords
from forecast.ingest.transforms.concatenation import concatenate_tables
from forecast.ingest.transforms.excluded_rows import add_known_values
from forecast.ingest.transforms.records import Measure, Records


def assign_years(records: Records, sheet_name: str, titles: list[str]) -> Records:
    """Return `records` unchanged unless their style is "named"."""
    if records.style != "named" or records.ordinals.max() >= (per_year := PERIODS_PER_YEAR[records.unit]):
        return records
    if not any(_repeats_by_category(records.ordinals, per_year, text) for text in records.labels.values()):
        records = replace(records, ordinals=unwrap_periods(records.ordinals, per_year))
    years = {
        measure.name: year
        for measure in records.measures
        if (year := find_year(measure.name) or find_year(measure.section))
    }
    if len(years) >= len(records.measures) / 2:
        return _stack_year_columns(records, years)
    title_years = {year for title in titles if (year := find_year(title))}
    year = find_year(sheet_name) or (title_years.pop() if len(title_years) == 1 else None)
    return replace(records, ordinals=_add_year(records, year), style="dated") if year else records


def _repeats_by_category(positions: Ints, per_year: int, text: TextArray) -> bool:
    """Return whether the months restart for each category in `text`, so that a second January is the same year."""
    categories, codes = dictionary_encode(text)
    return len(set(positions + per_year * codes)) == len(positions) and len(categories) <= len(positions) / 2


def _add_year(records: Records, label: YearLabel) -> Ints:
    per_year = PERIODS_PER_YEAR[records.unit]
    starts_earlier = label.is_end_year and records.ordinals.max() >= per_year
    return records.ordinals + per_year * (label.year - 1 if starts_earlier else label.year)


def _stack_year_columns(records: Records, years: dict[str, YearLabel]) -> Records:
    """Convert a grid of months by years to a row for each month of each year. `years` is keyed by measure name."""
    new_names = {name: keywords.strip_years(name) or "Value" for name in years}
    tables = []
    for year in sorted(set(years.values())):
        measures: dict[str, Measure] = {}
        for measure in (measure for measure in records.measures if years.get(measure.name) == year):
            name = new_names[measure.name]
            values = add_known_values(measures[name].values, measure.values) if name in measures else measure.values
            measures[name] = replace(measure, name=name, values=values, section="")
        tables.append(replace(records, ordinals=_add_year(records, year), measures=list(measures.values())))
    excluded = [group.rename_measures(new_names) for group in records.excluded]
    return replace(concatenate_tables(tables), style="dated", excluded=excluded)

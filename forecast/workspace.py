"""One user's files, plan, past forecasts and links as serializable data, and the results cached for them."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any

from forecast.analysis.analyze import SECTIONS, Analysis, Section, analyze
from forecast.analysis.comparison import Comparison, compare_series, get_grouping_settings
from forecast.analysis.scope import get_reader_inputs
from forecast.core.choices import DEFAULT_HORIZON, DEFAULT_HORIZONS
from forecast.core.dataset import Dataset, Series
from forecast.core.settings import Reading, RecordedForecast, Settings
from forecast.core.text import find_name, format_count
from forecast.core.timeline import get_today
from forecast.ingest.combining.summary import FileSummary
from forecast.ingest.pipeline import ParsedFile, get_parse_options
from forecast.planning import binding, track_record
from forecast.planning.subject import get_subject_name
from forecast.planning.track_record import TrackRecord
from forecast.workspace_files import SourceFile as SourceFile
from forecast.workspace_files import WorkspaceFile as WorkspaceFile
from forecast.workspace_files import parse_workspace_files

# Changing a key resets its fields, which would no longer refer to anything.
_SERIES_FIELDS = ("at", "reach", "breakdown", "parts", "by")
_PERIOD_FIELDS = ("at", "train_through", "actuals_through")
_COLUMN_FIELDS = ("series", "period_column", "filters", "drivers", "amount", "include", "uncertain_rows")
DEPENDENT_FIELDS = {
    "series": _SERIES_FIELDS,
    "filters": ("reach",),
    "parts": ("reach",),
    "period": _PERIOD_FIELDS,
    "date_order": _PERIOD_FIELDS,
    "period_column": _PERIOD_FIELDS,
    "sheet": (*_SERIES_FIELDS, *_PERIOD_FIELDS, *_COLUMN_FIELDS, "share_of_revenue", "own_trend"),
    "encoding": (*_SERIES_FIELDS, *_COLUMN_FIELDS, "share_of_revenue", "own_trend"),
}


@dataclass(frozen=True)
class WorkspaceLink:
    """A link's owner's key. `selection` has only the series, sheet, filters and summed columns that it shows."""

    key: str
    title: str
    selection: Settings

    @staticmethod
    def from_analysis(key: str, title: str, analysis: Analysis) -> "WorkspaceLink":
        settings = analysis.settings
        reading = Reading(settings.reading.sheet, filters=settings.reading.filters)
        return WorkspaceLink(key, title, Settings(reading, analysis.subject.series[0].name, parts=settings.parts))

    def shows_selection(self, analysis: Analysis) -> bool:
        return (self.selection.series, self.selection.scope) == (
            analysis.subject.series[0].name,
            analysis.settings.scope,
        )


@dataclass(frozen=True)
class DetachedPlan:
    """A plan for figures that the workspace no longer has. `actuals`, by period code, identify those figures."""

    file_name: str
    actuals: dict[str, float]
    settings: Settings
    history: tuple[RecordedForecast, ...]
    links: tuple[WorkspaceLink, ...]


@dataclass(frozen=True)
class Workspace:
    """Everything needed to reproduce the page. The reader of a link has no files.

    Attributes:
        files: Where they overlap, a later one wins.
        name: Empty for a draft.
        history: The outlooks from before each update, oldest first.
        has_unread_update: Whether the page starts with what the last update changed.
    """

    files: tuple[WorkspaceFile, ...] = ()
    settings: Settings = field(default_factory=Settings)
    _: KW_ONLY
    name: str = ""
    history: tuple[RecordedForecast, ...] = ()
    links: tuple[WorkspaceLink, ...] = ()
    detached_plans: tuple[DetachedPlan, ...] = ()
    has_unread_update: bool = False

    @property
    def file(self) -> SourceFile | None:
        """The first file."""
        return self.files[0].source if self.files else None

    @property
    def is_sample(self) -> bool:
        return bool(self.file and self.file.credit)

    @property
    def title(self) -> str:
        return self.name or (f"Draft: {self.file.name}" if self.file else "Empty draft")

    @property
    def can_expire(self) -> bool:
        """Whether a hosted site may delete it. A draft with links stays, because it holds the keys that revoke them."""
        return not (self.name or self.all_links)

    @property
    def plan_items(self) -> list[Any]:
        """The budgets, known changes and other items of the settings that have a series and a scope."""
        groups = (value for value in vars(self.settings).values() if isinstance(value, tuple))
        return [item for group in groups for item in group if hasattr(item, "scope")]

    @property
    def has_plan(self) -> bool:
        return bool(self.plan_items or self.history or self.links or self.settings.recorded)

    @property
    def all_links(self) -> list[WorkspaceLink]:
        """Its links, then those of its detached plans."""
        return [*self.links, *(link for detached in self.detached_plans for link in detached.links)]

    def describe_files(self) -> str:
        """Return the first file's name in quotes, and how many others there are."""
        others = f" and {format_count(len(self.files) - 1, 'other file')}" if len(self.files) > 1 else ""
        return f"'{self.files[0].source.name}'{others}"

    def without_caches(self) -> "Workspace":
        return Workspace(**{item.name: getattr(self, item.name) for item in fields(Workspace)})

    def get_updated_settings(self, changes: dict[str, Any]) -> Settings:
        """Return the settings with `changes` applied, and with the fields that depend on them reset."""
        defaults = vars(Settings()) | vars(Reading())
        resets = {dependent: defaults[dependent] for name in changes for dependent in DEPENDENT_FIELDS.get(name, ())}
        if "period" in changes:
            resets["horizon"] = DEFAULT_HORIZONS.get(changes["period"], DEFAULT_HORIZON)
        return self.settings.with_changes(**resets | changes)


@dataclass(frozen=True)
class LoadedWorkspace(Workspace):
    """A workspace with its dataset, and a cache of its analyses. It belongs to one visitor."""

    _: KW_ONLY
    dataset: Dataset
    # Kept so that a new filter or period does not parse the file again. A server short of memory drops it.
    parsed: ParsedFile | None = None
    # A link's stored analysis, until its reader changes a setting.
    shared: Analysis | None = None
    # One for each file.
    summaries: tuple[FileSummary, ...] = ()
    # The day on which `dataset` was built, in days since 1970.
    read_day: int = field(default_factory=get_today)
    _analyses: dict[tuple[Section, ...], Analysis] = field(default_factory=dict, init=False)
    _comparisons: dict[str | None, Comparison] = field(default_factory=dict, init=False)

    @staticmethod
    def from_parsed(
        workspace: Workspace, parsed: ParsedFile, summaries: tuple[FileSummary, ...], dataset: Dataset | None = None
    ) -> "LoadedWorkspace":
        dataset = dataset or parsed.build_dataset(workspace.settings.reading)
        return LoadedWorkspace(**vars(workspace.without_caches()), dataset=dataset, parsed=parsed, summaries=summaries)

    @staticmethod
    def from_workspace(workspace: Workspace) -> "LoadedWorkspace":
        return LoadedWorkspace.from_parsed(
            workspace, *parse_workspace_files(workspace.files, workspace.settings.reading)
        )

    @staticmethod
    def from_link(analysis: Analysis) -> "LoadedWorkspace":
        dataset, settings = get_reader_inputs(analysis)
        return LoadedWorkspace((), settings, dataset=dataset, shared=analysis)

    def get_analysis(self, sections: Collection[Section] = SECTIONS) -> Analysis:
        key = tuple(sections)
        if not self.shared and key not in self._analyses:
            self._analyses[key] = analyze(self.dataset, self.compared_settings, key)
        return self.shared or self._analyses[key]

    def get_updated_settings(self, changes: dict[str, Any]) -> Settings:
        if "period" in changes:
            bound = binding.bind_units(self.settings, self.dataset.timeline)
            changes = {"budgets": bound.budgets, "adjustments": bound.adjustments} | changes
            if changes["period"] == "day":
                changes.setdefault("leave_out", binding.list_excluded_days(bound, self.dataset.timeline))
        return super().get_updated_settings(changes)

    @property
    def selected_series(self) -> Series:
        """The main series if the settings name none, or one that the data lacks."""
        name = find_name(self.settings.series, self.dataset.series_indexes) if self.settings.series else None
        return self.dataset.series[self.dataset.get_series_index(name)]

    def get_comparison(self, by: str | None) -> Comparison:
        """Compare the categories of the column `by`, or every series for None. The workspace does not change."""
        if by not in self._comparisons:
            grouped = self.with_settings(get_grouping_settings(self.settings, by))
            self._comparisons[by] = compare_series(grouped.dataset, grouped.settings)
        return self._comparisons[by]

    @property
    def compared_settings(self) -> Settings:
        """The settings, with the latest past forecast to compare with unless they have one."""
        history = () if self.settings.recorded else self._select_history()
        return replace(self.settings, recorded=history[-1]) if history else self.settings

    def get_track_record(self) -> TrackRecord | None:
        """Return the past forecasts of the selected series against its actuals, or None if no period has closed."""
        if not (history := self._select_history()):
            return None
        analysis = next(iter(self._analyses.values()), None) or self.get_analysis(())
        return track_record.compute_track_record(analysis.subject, analysis.outlook.first, history)

    def _select_history(self) -> tuple[RecordedForecast, ...]:
        if not self.history:
            return ()
        name = get_subject_name(self.dataset, self.settings)
        return track_record.select_history(self.history, self.settings, name, self.dataset)

    def bind_plan(self) -> "LoadedWorkspace":
        """Return a copy whose plan items have a series, a scope and a year, so that newer data cannot move them."""
        settings = binding.bind_plan(self.settings, self.dataset)
        if any(budget.year is None for budget in settings.budgets):
            # The budgets that follow from the files come after the user's own.
            settings = replace(settings, budgets=self.get_analysis(()).settings.budgets[: len(settings.budgets)])
        return self if settings == self.settings else replace(self, settings=settings)

    def with_details(self, **changes: Any) -> "LoadedWorkspace":
        """Return a copy with new values for fields that no analysis depends on, such as `name` and `links`."""
        updated = replace(self, **changes)
        updated._analyses.update(self._analyses)
        return updated

    def get_parsed_file(self) -> ParsedFile | None:
        """Return `parsed`, parsing the file again if it was released. A link has none."""
        parsed = self.parsed
        if parsed is None and self.file:
            parsed = parse_workspace_files(self.files, self.settings.reading)[0]
            object.__setattr__(self, "parsed", parsed)
        return parsed

    def release_parsed_file(self) -> bool:
        """Drop `parsed` in place, since widgets' callbacks refer to this object. Returns whether it was set."""
        was_set = self.parsed is not None
        object.__setattr__(self, "parsed", None)
        return was_set

    def with_settings(self, settings: Settings) -> "LoadedWorkspace":
        """Return a copy under `settings`, repeating only the stages of reading that they affect."""
        old, new = self.settings.reading, settings.reading
        if not self.file or new == old:
            return replace(self, settings=settings, shared=None)
        updated = replace(self.without_caches(), settings=settings)
        if (parsed := self.parsed) and get_parse_options(new) == get_parse_options(old):
            return self.from_parsed(updated, parsed, self.summaries)
        return self.from_workspace(updated)

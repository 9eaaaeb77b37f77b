"""Adds, replaces and removes a workspace's files."""

import contextlib
from dataclasses import dataclass, field, replace

from forecast.analysis.analyze import get_default_settings
from forecast.core.dataset import Dataset
from forecast.core.errors import AmbiguousError, ForecastError
from forecast.core.files import PARSE_FIELDS, FileOptions, FileQuestionError
from forecast.core.settings import Reading, Settings
from forecast.ingest.combining.summary import FileSummary
from forecast.ingest.pipeline import ParsedFile, get_parse_options
from forecast.updates import plans
from forecast.updates.edits import EditQuestionError, FileEdit
from forecast.updates.history import update_history
from forecast.workspace import LoadedWorkspace, Workspace, WorkspaceFile
from forecast.workspace_files import parse_workspace_files

# These name a part of the main files, so they stay in the settings, where the sheet scopes the plan.
SHARED_PARSE_FIELDS = ("sheet", "period_column")


def apply_edit(current: Workspace, edit: FileEdit) -> Workspace:
    """Return `current` with the files of `edit`: a LoadedWorkspace, unless no file is left.

    Raises:
        EditQuestionError: A file can be read in several ways, or does not fit the others.
    """
    if not edit.files:
        return replace(plans.detach_plan(current, Settings()), files=())
    if isinstance(current, LoadedWorkspace):
        with contextlib.suppress(ForecastError):
            current = current.bind_plan()
    old_options = {file.source.name: file.options for file in edit.old_files}
    names = [file.source.name for file in edit.new_files if file.source.name in old_options]
    is_answered = any(file.options.combine or file.options.renames for file in edit.new_files)
    if not names or is_answered or not isinstance(current, LoadedWorkspace):
        return _load_edit(current, edit.with_unique_names())[0]

    # Only the file itself is lost if it is replaced by something else.
    is_disposable = len(current.files) == 1 and not current.has_plan
    replacing = _replace_namesakes(edit)
    with contextlib.suppress(ForecastError):
        replaced, is_continued = _load_edit(current, replacing)
        # A monthly export often has last month's name and only the new month. Then both files are kept.
        if (is_continued or is_disposable) and not any(_is_later(replaced, current, name) for name in names):
            return replaced
    try:
        appended = _load_edit(current, _inherit_options(edit, old_options).with_unique_names())[0]
    except EditQuestionError as error:
        if not is_disposable or error.code == "ambiguous":
            raise
    else:
        if not is_disposable or all(summary.role == "main" for summary in appended.summaries):
            return appended
    return _load_edit(current, replacing)[0]


def _replace_namesakes(edit: FileEdit) -> FileEdit:
    """Put each new file in the position of the old one of its name, with its options."""
    new_files, files, indexes = {file.source.name: file for file in edit.new_files}, [], []
    for index, file in enumerate(edit.old_files):
        if new_file := new_files.pop(file.source.name, None):
            options = replace(file.options, combine=None) if file.options.combine == "append" else file.options
            file = WorkspaceFile(new_file.source, options if new_file.options == FileOptions() else new_file.options)
            indexes.append(index)
        files.append(file)
    return replace(edit, files=(*files, *new_files.values()), new_count=len(new_files), replaced_index=indexes[0])


def _inherit_options(edit: FileEdit, old_options: dict[str, FileOptions]) -> FileEdit:
    for index, file in enumerate(edit.new_files, len(edit.old_files)):
        if (options := old_options.get(file.source.name)) and file.options == FileOptions():
            combine = options.combine if options.combine == "budget" else None
            edit = edit.with_options(index, reading=options.reading, combine=combine)
    return edit


def _is_later(updated: LoadedWorkspace, current: LoadedWorkspace, name: str) -> bool:
    """Whether the file called `name` now both starts and ends later."""
    old, new = (
        next(summary for file, summary in zip(item.files, item.summaries, strict=True) if file.source.name == name)
        for item in (current, updated)
    )
    return new.first_day > old.first_day and new.last_day > old.last_day


@dataclass
class _Loader:
    """Loads the files of `edit` under one plan or another, and parses them once for each set of parse options."""

    edit: FileEdit
    _results: dict[Reading, tuple[ParsedFile, tuple[FileSummary, ...]]] = field(default_factory=dict)

    def parse_files(self, reading: Reading) -> tuple[ParsedFile, tuple[FileSummary, ...]]:
        edit, options = self.edit, get_parse_options(reading)
        if options not in self._results:
            first_new_index = len(edit.old_files) if edit.replaced_index is None else edit.replaced_index
            arguments = (first_new_index, edit.new_count) if edit.is_interactive else ()
            self._results = {options: parse_workspace_files(edit.files, options, *arguments)}
        return self._results[options]

    def build_dataset(self, reading: Reading) -> Dataset:
        return self.parse_files(reading)[0].build_dataset(reading)

    def load_workspace(self, base: Workspace, dataset: Dataset) -> LoadedWorkspace:
        parsed, summaries = self.parse_files(base.settings.reading)
        order = list(range(len(summaries)))
        if self.edit.is_interactive:
            start = len(self.edit.old_files)
            order[start:] = sorted(order[start:], key=lambda index: summaries[index].last_day)
        workspace = replace(base.without_caches(), files=tuple(self.edit.files[index] for index in order))
        return LoadedWorkspace.from_parsed(workspace, parsed, tuple(summaries[index] for index in order), dataset)


def _load_edit(current: Workspace, edit: FileEdit) -> tuple[LoadedWorkspace, bool]:
    """Return the updated workspace, and whether its figures continue those of `current`."""
    settings, loader = current.settings, _Loader(edit)
    remaining_count = sum(any(file.source is old.source for old in current.files) for file in edit.files)
    if len(edit.files) > 1 and len(current.files) == 1:
        # The answers about the only file become its own, since a second file may be written differently.
        names = [name for name in PARSE_FIELDS if name not in SHARED_PARSE_FIELDS]
        answers = {name: value for name in names if (value := getattr(settings.reading, name))}
        loader.edit = edit.with_options(0, reading=replace(edit.files[0].options.reading, **answers))
        settings = settings.with_changes(**dict.fromkeys(answers))
    try:
        try:
            if isinstance(current, LoadedWorkspace) and (updated := _continue_plan(current, settings, loader)):
                return updated, True
        except ForecastError as error:
            if remaining_count or edit.is_same_source or isinstance(error, AmbiguousError | FileQuestionError):
                raise
        # A workspace that could not be loaded has no figures to compare, and keeps its plan while a file remains.
        if current.files and (isinstance(current, LoadedWorkspace) or not remaining_count):
            settings = plans.get_general_settings(settings) if remaining_count else Settings()
            current = plans.detach_plan(current, settings)
        return _start_plan(current, loader), False
    except (AmbiguousError, FileQuestionError) as error:
        raise EditQuestionError(error, edit) from None


def _continue_plan(current: LoadedWorkspace, settings: Settings, loader: _Loader) -> LoadedWorkspace | None:
    """Return the workspace under `settings`, or None if its files no longer hold the figures of `current`."""
    edit = loader.edit
    summaries = loader.parse_files(settings.with_changes(**edit.answers).reading)[1]
    if _get_last_day(summaries) != _get_last_day(current.summaries):
        settings = settings.with_changes(actuals_through=None)
    settings = settings.with_changes(**edit.answers)
    # Each doubt about a file that is only appended has been put to the user.
    is_appended = edit.new_count > 0 and len(edit.old_files) == len(current.files) and edit.replaced_index is None
    is_appended &= all(summary.role != "added" for summary in summaries[len(edit.old_files) :])
    try:
        dataset = loader.build_dataset(settings.reading)
    except ForecastError as error:
        if is_appended or error.code != "unknown_name":
            raise
        # A removed file may have held a driver. If it held the rows of the filter, the figures are gone.
        settings = settings.with_changes(drivers=(), by=None)
        try:
            dataset = loader.build_dataset(settings.reading)
        except ForecastError:
            if edit.is_same_source:
                raise
            return None
    if dataset.timeline.unit != current.dataset.timeline.unit:
        # A longer history is shown by month, but a plan is written in the periods that it was made in.
        if current.has_plan:
            settings = settings.with_changes(period=current.dataset.timeline.unit)
            dataset = loader.build_dataset(settings.reading)
        else:
            settings = plans.get_general_settings(replace(settings, horizon=get_default_settings(dataset).horizon))
    if not (is_appended or edit.is_same_source) and not plans.continues_actuals(
        plans.get_fingerprint(current.dataset), dataset
    ):
        return None
    settings = plans.fit_settings(settings, dataset)
    return update_history(current, loader.load_workspace(replace(current.without_caches(), settings=settings), dataset))


def _start_plan(workspace: Workspace, loader: _Loader) -> LoadedWorkspace:
    """Load the files under the detached plan that was made for their figures, or else under the present settings."""
    for plan in () if workspace.has_plan else reversed(workspace.detached_plans):
        with contextlib.suppress(ForecastError):
            dataset = loader.build_dataset(plan.settings.reading)
            if plans.continues_actuals(plan.actuals, dataset):
                attached = plans.attach_plan(workspace, plan)
                settings = plans.fit_settings(attached.settings, dataset)
                return loader.load_workspace(replace(attached, settings=settings), dataset)
    settings = workspace.settings.with_changes(**loader.edit.answers)
    dataset = loader.build_dataset(settings.reading)
    if workspace.settings == Settings():
        settings = get_default_settings(dataset).with_changes(**loader.edit.answers)
    return loader.load_workspace(replace(workspace, settings=settings), dataset)


def _get_last_day(summaries: tuple[FileSummary, ...]) -> int:
    return max(summary.last_day for summary in summaries if summary.role in ("main", "added"))

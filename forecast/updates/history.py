"""Records a workspace's outlooks before new actuals replace them."""

import contextlib
from dataclasses import replace

from forecast.core.errors import ForecastError
from forecast.core.settings import RecordedForecast
from forecast.planning import revisions, track_record
from forecast.workspace import LoadedWorkspace

# The series and filters, besides those on screen, whose outlook is recorded.
MAX_RECORDED_SELECTIONS = 12


def update_history(previous: LoadedWorkspace, updated: LoadedWorkspace) -> LoadedWorkspace:
    """Record the outlooks of `previous` if a period has closed or was restated. Forget the figures of removed files."""
    old, new = previous.dataset, updated.dataset
    before, after = revisions.list_actuals(old), revisions.list_actuals(new)
    if not before or (old.timeline.unit, old.series[0].name) != (new.timeline.unit, new.series[0].name):
        return updated
    last_code = next(reversed(before))
    has_closed = last_code in after and next(reversed(after)) != last_code
    if not has_closed and (len(updated.files) < len(previous.files) or last_code not in after):
        history = track_record.trim_history(updated.history, new)
        return updated if before == after else replace(updated, history=history, has_unread_update=False)
    if not has_closed and not revisions.has_restatement(before, after):
        return updated
    loaded = [previous.settings.recorded] if previous.settings.recorded else []
    history = track_record.extend_history(previous.history, [*loaded, *_record_outlooks(previous)])
    settings = replace(updated.settings, recorded=None)
    return replace(updated, settings=settings, history=history, has_unread_update=bool(history))


def _record_outlooks(workspace: LoadedWorkspace) -> list[RecordedForecast]:
    """Return the outlook on screen, and that of each other series and filter that has a link, a plan or a history."""
    settings, outlooks = workspace.settings, []
    with contextlib.suppress(ForecastError):
        outlooks.append(workspace.get_analysis(()).recorded_forecast)
    selections = [(link.selection.series, link.selection.scope) for link in workspace.links]
    selections += [
        (item.series, item.scope) for item in (*reversed(workspace.history), *workspace.plan_items) if item.scope
    ]
    recorded = {(outlook.series, outlook.scope) for outlook in outlooks}
    for series, scope in [item for item in dict.fromkeys(selections) if item not in recorded][:MAX_RECORDED_SELECTIONS]:
        changes = {"series": None if scope.parts else series, "parts": scope.parts, "breakdown": False}
        filters = {} if scope.filters == settings.scope.filters else {"filters": scope.filters}
        if scope.sheet == settings.scope.sheet:
            with contextlib.suppress(ForecastError):
                selected = workspace.with_settings(settings.with_changes(**changes, **filters))
                outlooks.append(selected.get_analysis(()).recorded_forecast)
    return outlooks

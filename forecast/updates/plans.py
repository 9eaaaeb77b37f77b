"""Keeps a plan with the figures that it was made for.

If a workspace's files come to hold other figures, such as another client's, the plan, its past forecasts and its links
are detached. They are attached again when those figures return.
"""

from dataclasses import replace

from forecast.core.dataset import Dataset
from forecast.core.settings import Settings
from forecast.core.text import find_name
from forecast.ingest.pipeline import get_parse_options
from forecast.planning import revisions
from forecast.planning.line_budgets import group_plans
from forecast.workspace import DetachedPlan, LoadedWorkspace, Workspace

MAX_DETACHED_PLANS = 10
# A plan's figures are recognized by this many of the latest actuals.
FINGERPRINT_LENGTH = 60


def get_fingerprint(dataset: Dataset) -> dict[str, float]:
    return dict(list(revisions.list_actuals(dataset).items())[-FINGERPRINT_LENGTH:])


def continues_actuals(actuals: dict[str, float], dataset: Dataset) -> bool:
    """Whether the main series of `dataset` repeats `actuals`, which are by period code."""
    return revisions.measure_agreement(actuals, revisions.list_actuals(dataset))[1] >= revisions.MIN_AGREEMENT


def get_general_settings(settings: Settings) -> Settings:
    """Return the settings that say how to read and forecast, and nothing about particular figures."""
    reading = replace(get_parse_options(settings.reading), uncertain_rows=settings.reading.uncertain_rows)
    general = Settings(reading, model=settings.model, horizon=settings.horizon, fiscal_start=settings.fiscal_start)
    return replace(general, country=settings.country)


def detach_plan(current: Workspace, settings: Settings) -> Workspace:
    """Return `current` with `settings`, and with its plan, past forecasts and links set aside."""
    plans = list(current.detached_plans)
    if current.file and (current.has_plan or current.settings != settings):
        fingerprint = get_fingerprint(current.dataset) if isinstance(current, LoadedWorkspace) else {}
        plans.append(DetachedPlan(current.file.name, fingerprint, current.settings, current.history, current.links))
    # A plan with links is never dropped, because deleting the workspace must find them.
    plans = [plan for plan in plans[:-MAX_DETACHED_PLANS] if plan.links] + plans[-MAX_DETACHED_PLANS:]
    return Workspace(current.files, settings, name=current.name, detached_plans=tuple(plans))


def attach_plan(workspace: Workspace, plan: DetachedPlan) -> Workspace:
    """Return `workspace` with `plan`, which is one of its detached plans. It keeps its own links too."""
    return replace(
        workspace.without_caches(),
        settings=plan.settings,
        history=plan.history,
        links=(*plan.links, *workspace.links),
        detached_plans=tuple(other for other in workspace.detached_plans if other is not plan),
    )


def fit_settings(settings: Settings, dataset: Dataset) -> Settings:
    """Drop the selection and the budgets that only a removed file had."""
    names, scope = dataset.series_indexes, settings.scope
    columns = [*names, *dataset.plans, *group_plans(dataset)]
    budgets = tuple(
        budget
        for budget in settings.budgets
        if not budget.column or budget.scope not in (None, scope) or find_name(budget.column, columns)
    )
    settings = replace(settings, budgets=budgets)
    if not all(find_name(name, names) for name in (*settings.parts, *filter(None, [settings.series]))):
        settings = settings.with_changes(series=None, parts=(), breakdown=False)
    return settings

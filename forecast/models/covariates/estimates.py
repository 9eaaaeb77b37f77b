"""The size of each driver's, event's and holiday's effect, read from a fitted regression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.models.base import NORMAL_SCORES
from forecast.models.covariates.daily import DailyFit
from forecast.models.covariates.drivers import Regressor
from forecast.models.covariates.inputs import PUBLIC_HOLIDAYS, EffectKind
from forecast.models.covariates.monthly import Column

# An effect applies in the steps where it is at least this fraction of its peak.
ACTIVE_FRACTION = 0.5


@dataclass(frozen=True)
class Estimate:
    """One effect on a series. A holiday's or event's size is that of its strongest step.

    Attributes:
        name: The driver, event or holiday.
        kind: Which of the three it is.
        source: The name under which `Calendar.excluded` removes it.
        percents: The change, and the lower and upper bound of its 80% interval. All -100 for a closure.
        steps: The indexes of the steps, past and future, in which it applies.
        contrast: For a driver, the two values that `percents` compares.
    """

    name: str
    kind: EffectKind
    source: str
    percents: Floats
    steps: Ints
    contrast: tuple[float, float] | None = None


@dataclass(frozen=True)
class Coefficients:
    """A regression on the log scale.

    Attributes:
        values: Shape (columns,).
        covariance: Shape (columns, columns).
        matrix: Shape (columns, steps).
        percent_scale: Multiplies each percentage; 1 except for a net amount.
    """

    values: Floats
    covariance: Floats
    matrix: Floats
    percent_scale: float

    def compute_percents(self, contrast: Floats) -> Floats:
        """Return the effect of changing the columns by `contrast` (columns,), then its 80% bounds."""
        error = np.sqrt(np.maximum(contrast @ self.covariance @ contrast, 0))
        return np.asarray(
            100 * self.percent_scale * np.expm1(contrast @ self.values + error * np.append(0, NORMAL_SCORES[:2]))
        )

    def estimate_peak(self, name: str, kind: EffectKind, columns: Bools, candidates: Bools) -> Estimate:
        """Return the joint effect of `columns` (columns,) at its strongest step among `candidates` (steps,)."""
        strength = np.abs(np.where(columns, self.values, 0.0) @ self.matrix)
        peak = int(np.argmax(np.where(candidates, strength[: len(candidates)], -1)))
        steps = np.flatnonzero((strength >= ACTIVE_FRACTION * strength[peak]) & (strength > 0))
        return Estimate(name, kind, name, self.compute_percents(np.where(columns, self.matrix[:, peak], 0.0)), steps)

    def estimate_driver(self, name: str, regressor: Regressor, weights: Floats) -> Estimate:
        """Return a driver's effect. `weights` (columns,) is each column's change per unit of the regressor."""
        is_flag = regressor.contrast[0] == 0
        steps = np.flatnonzero((regressor.values > regressor.values.min() + regressor.contrast_size / 2) & is_flag)
        percents = self.compute_percents(weights * regressor.contrast_size)
        return Estimate(name, "driver", name, percents, steps, regressor.contrast)


def list_daily_estimates(fit: DailyFit) -> Iterator[Estimate]:
    """Yield the effects of a daily or weekly fit: drivers, events, moving holidays, then public holidays."""
    design, regression, root = fit.design, fit.regression, fit.regression.covariance_root
    coefficients = Coefficients(regression.coefficients, root.T @ root, regression.matrix, fit.percent_scale)
    roles, sources = np.array([(term.role, term.source) for term in fit.terms])[regression.term_indexes].T
    is_known = ~np.isnan(fit.values)
    for name, regressor in fit.regressors.items():
        # A lasting change moves the effect, its recent part and its lag in full, and each weekday's part by its share.
        weights = np.where((roles == "driver") & (sources == name), 1.0, 0.0)
        if (by_weekday := (roles == "weekday_driver") & (sources == name)).any():
            weekday_counts = np.bincount(design.weekdays[: len(is_known)][is_known], minlength=7)
            weights[by_weekday] = weekday_counts / weekday_counts.sum()
        yield coefficients.estimate_driver(name, regressor, weights)

    def estimate_dates(name: str, kind: EffectKind, columns: Bools, days: Sequence[int] | Ints) -> Iterator[Estimate]:
        applies = design.average_by_step(design.mark_days(days).astype(float)) > 0
        past, steps = applies[: len(is_known)], np.flatnonzero(applies)
        if len(steps) and fit.closed[steps].all():
            yield Estimate(name, kind, name, np.full(3, -100.0), steps)
        elif (past & is_known).any():
            yield replace(coefficients.estimate_peak(name, kind, columns, past & is_known), steps=steps)

    for name, event_days in design.calendar.get_event_days().items():
        yield from estimate_dates(name, "event", (roles == "event") & (sources == name), event_days)
    for name in dict.fromkeys(sources[(roles == "holiday") & (sources != PUBLIC_HOLIDAYS)].tolist()):
        yield coefficients.estimate_peak(name, "holiday", (roles == "holiday") & (sources == name), is_known)
    for name, days in design.public_holidays.items():
        for estimate in estimate_dates(name, "holiday", (roles == "holiday") | (roles == "year_end"), days):
            yield replace(estimate, source=PUBLIC_HOLIDAYS)


def list_monthly_estimates(
    coefficients: Coefficients, columns: Sequence[Column], regressors: Mapping[str, Regressor], history_length: int
) -> Iterator[Estimate]:
    """Yield the effect of each source in `columns` that the fit selected."""
    for kind, name in dict.fromkeys((column.kind, column.source) for column in reversed(columns)):
        selected = np.array([(column.kind, column.source) == (kind, name) for column in columns])
        if kind == "driver":
            yield coefficients.estimate_driver(name, regressors[name], np.where(selected, 1.0, 0.0))
        elif coefficients.values[selected].any() and coefficients.matrix[selected, :history_length].any():
            yield coefficients.estimate_peak(name, kind, selected, np.ones(history_length, dtype=bool))

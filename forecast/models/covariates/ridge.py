"""Robust ridge regression with a log link, autocorrelated errors, and a penalty per term learnt from the series.

The fit is Fisher scoring for a variance proportional to the squared mean, so zeros are valid values and the Gram
matrix is built once. The penalties follow MacKay's evidence updates (1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecast.core.arrays import Bools, Floats, Ints
from forecast.models.covariates.autocorrelation import ErrorModel
from forecast.models.covariates.design import Design, Term
from forecast.models.least_squares import invert_cholesky_factor

ITERATION_COUNT = 3
SCORING_STEPS_PER_ITERATION = 2
# Terms without enough evidence are dropped after this iteration.
SELECTION_ITERATION = 1
# Up to this many missing steps per column, updating the shared Gram matrix is faster than building one.
MAX_MISSING_PER_COLUMN = 0.4
# Residuals are clipped at this multiple of their robust standard deviation (Huber).
CLIP_MULTIPLE = 1.3
# The first iteration clips less, so that a rare large effect is learnt before it can be taken for an outlier.
FIRST_CLIP_MULTIPLE = 5
MEAN_DEVIATION_TO_SIGMA = 1.25
# Clipping and unmodelled correlation make the residuals understate the noise.
NOISE_INFLATION = 1.3
# Noisier series have larger effects, so prior variances scale by (noise variance / REFERENCE_VARIANCE) ** exponent.
REFERENCE_VARIANCE = 0.01
PRIOR_NOISE_EXPONENT = 0.15
MAX_NOISE_RATIO = 30
MIN_NOISE_VARIANCE = 1e-8
MIN_RELATIVE_VALUE = 0.01
MIN_RESIDUAL_FREEDOM = 0.3
MAX_LOG_MEAN = 20


@dataclass(frozen=True)
class RidgeFit:
    """A fit on the log scale.

    Attributes:
        matrix: Shape (columns, steps). The columns of the terms that were selected.
        term_indexes: Shape (columns,). The index of each column's term.
        coefficients: Shape (columns,).
        covariance_root: Shape (columns, columns). The coefficients' covariance is its transpose times itself.
        term_variances: Shape (terms,). The learnt prior variances.
        ar_state: Shape (history_length,). The smoothed AR(1) component.
        robust_values: Shape (history_length,). The values with their outliers clipped.
    """

    matrix: Floats
    term_indexes: Ints
    coefficients: Floats
    covariance_root: Floats
    term_variances: Floats
    ar_state: Floats
    robust_values: Floats


def fit_ridge(design: Design, terms: Sequence[Term], values: Floats, observed: Bools) -> RidgeFit:
    """Fit log E[values] as a linear combination of the columns of `terms`.

    Args:
        design: The dates.
        terms: `design.terms`, followed by any that are particular to the series.
        values: Shape (history_length,), scaled to a mean of 1. Finite even where not `observed`.
        observed: Shape (history_length,). The steps to fit.
    """
    extra_columns = [term.columns for term in terms[len(design.terms) :]]
    matrix = np.vstack([design.matrix, *extra_columns]) if extra_columns else design.matrix
    term_indexes = np.repeat(np.arange(len(terms)), [len(term.columns) for term in terms])
    scales, strengths, tails, _ = np.array([term.prior for term in terms]).T
    errors, count = ErrorModel(observed, design.step), np.count_nonzero(observed)
    weights, history = errors.weights, matrix[:, : len(values)]
    gram = _compute_gram(design, history, errors)

    # Where most values are zero, the others are no outliers, and the first guess is the mean.
    density = np.count_nonzero(observed & (values > 0)) / count
    response = np.log(np.maximum(density * values + 1 - density, MIN_RELATIVE_VALUE))
    noise_variance: float = _guess_noise_variance(response, observed, lag=7 // design.step) / float(density) ** 2
    term_variances = scales**2
    variances = term_variances[term_indexes]
    for iteration in range(ITERATION_COUNT):
        penalties = noise_variance / variances
        root = invert_cholesky_factor(gram + np.diag(penalties))
        for _ in range(SCORING_STEPS_PER_ITERATION):
            coefficients = root.T @ (root @ (history @ errors.apply_precision(response)))
            log_mean = coefficients @ history
            ar_state = errors.estimate_state(response - log_mean)
            log_mean = (log_mean + ar_state).clip(-MAX_LOG_MEAN, MAX_LOG_MEAN)
            residuals = values / np.exp(log_mean) - 1
            sigma = MEAN_DEVIATION_TO_SIGMA * (weights @ np.abs(residuals)) / weights.sum()
            multiple = CLIP_MULTIPLE if iteration else FIRST_CLIP_MULTIPLE
            residuals = residuals.clip(-(limit := multiple * sigma / density**2), limit)
            response = log_mean + residuals
        # The fraction of each coefficient that the data, and not the prior, determines.
        determined = (1 - penalties * np.einsum("ij,ij->j", root, root)).clip(0, 1)
        freedom = max(count - determined.sum(), MIN_RESIDUAL_FREEDOM * count)
        noise_variance = float(NOISE_INFLATION * (weights @ residuals**2) / freedom) + MIN_NOISE_VARIANCE
        if iteration == ITERATION_COUNT - 1:
            break
        noise_ratio = min(noise_variance / REFERENCE_VARIANCE, MAX_NOISE_RATIO)
        # A coefficient far in its tail has its own variance, and so counts for less in its term's.
        squares = coefficients**2 * term_variances[term_indexes] / variances
        term_variances = (
            np.bincount(term_indexes, squares, len(terms)) + strengths * scales**2 * noise_ratio**PRIOR_NOISE_EXPONENT
        ) / (np.bincount(term_indexes, determined, len(terms)) + strengths)
        tail = tails[term_indexes]
        variances = (coefficients**2 + tail * term_variances[term_indexes]) / (determined + tail)
        if iteration == SELECTION_ITERATION:
            keep = _select_columns(terms, term_indexes, coefficients / np.sqrt(noise_variance), root, penalties)
            matrix, gram = matrix[keep], gram[keep][:, keep]
            term_indexes, variances = term_indexes[keep], variances[keep]
            history = matrix[:, : len(values)]
    robust_values = np.exp(log_mean) * (1 + residuals)
    covariance_root = root * np.sqrt(noise_variance)
    return RidgeFit(matrix, term_indexes, coefficients, covariance_root, term_variances, ar_state, robust_values)


def _compute_gram(design: Design, history: Floats, errors: ErrorModel) -> Floats:
    """Return history × precision × history.T, where `history` (columns, history_length) starts with `design.matrix`."""
    missing, shared_count = np.flatnonzero(errors.weights == 0), len(design.matrix)
    if len(missing) > MAX_MISSING_PER_COLUMN * shared_count:
        return errors.apply_precision(history) @ history.T
    # Leaving steps out is a low-rank update: the Schur complement of their block of the precision matrix.
    complete_errors, projection, complete_gram = design.complete_products
    indicators = np.zeros((len(missing), history.shape[1]))
    indicators[np.arange(len(missing)), missing] = 1
    block = complete_errors.apply_precision(indicators)[:, missing] if len(missing) else np.zeros((0, 0))
    update = invert_cholesky_factor(block) @ projection[:, missing].T
    gram: Floats = complete_gram - update.T @ update
    if len(history) == shared_count:
        return gram
    extra_rows = errors.apply_precision(history[shared_count:]) @ history.T
    return np.vstack([np.hstack([gram, extra_rows[:, :shared_count].T]), extra_rows])


def _guess_noise_variance(response: Floats, observed: Bools, lag: int) -> float:
    changes = (response[lag:] - response[:-lag])[observed[lag:] & observed[:-lag]]
    variance = (MEAN_DEVIATION_TO_SIGMA * np.abs(changes).mean()) ** 2 / 2 if len(changes) else REFERENCE_VARIANCE
    return float(variance) + MIN_NOISE_VARIANCE


def _select_columns(terms: Sequence[Term], term_indexes: Ints, scores: Floats, root: Floats, penalty: Floats) -> Bools:
    """Return the columns of the terms whose log Bayes factor (the Savage-Dickey ratio) reaches their minimum."""
    min_evidence = np.array([term.prior.min_evidence for term in terms])
    tested = np.flatnonzero(np.isfinite(min_evidence)[term_indexes])
    groups = term_indexes[tested]
    # The factor of a block-diagonal matrix has each term's own factor as a block.
    factor = np.linalg.cholesky(np.where(groups[:, None] == groups, root[:, tested].T @ root[:, tested], 0.0))
    evidence = np.linalg.solve(factor, scores[tested]) ** 2 + np.log(np.diag(factor) ** 2 * penalty[tested])
    return np.asarray((np.bincount(groups, evidence / 2, len(terms)) >= min_evidence)[term_indexes])

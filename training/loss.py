"""The training objective: errors of the point forecast, of its intervals, and of both for running totals."""

import torch

from forecast.models.auto.network import TRAINED_HORIZON, NetworkInputs, NetworkOutputs
from training.examples import Targets

# In the order of BOUNDS. They are wider than nominal, because unseen series vary more than training windows.
QUANTILES = torch.tensor([0.09, 0.91, 0.02, 0.978])[:, None, None]
QUANTILE_WEIGHTS = torch.tensor([2.0, 2.0, 3.0, 3.0])[:, None, None]
TOTAL_QUANTILES = torch.tensor([0.085, 0.915])[:, None, None]
TOTAL_SIGNS = torch.tensor([-1.0, 1.0])[:, None, None]
STEPS = torch.arange(1.0, TRAINED_HORIZON + 1)
STEP_WEIGHTS = STEPS**-0.5 / (STEPS**-0.5).mean()
TOTAL_WEIGHT, TOTAL_INTERVAL_WEIGHT = 0.3, 0.5
# Relative to the point loss of a generated example.
REAL_POINT_WEIGHT, REAL_INTERVAL_WEIGHT, GENERATED_INTERVAL_WEIGHT = 1.5, 1.8, 0.2
# On real windows, distance from the smoothers' blend is penalized: the network memorizes them, and the blend cannot.
# The penalty is quadratic up to about SHRINKAGE_WIDTH and logarithmic beyond, so that large corrections survive.
SHRINKAGE_WEIGHT, SHRINKAGE_WIDTH = 0.55, 0.8


def compute_loss(inputs: NetworkInputs, outputs: NetworkOutputs, targets: Targets) -> torch.Tensor:
    """Return the mean loss of a batch of tensors."""
    scale, weights = targets.error_scale, targets.mask * STEP_WEIGHTS

    def apply_floor(values: torch.Tensor, condition: torch.Tensor | bool = True) -> torch.Tensor:
        return torch.where(targets.is_nonnegative & condition, values.relu(), values)

    # The floor applies only where the target is 0. Elsewhere it would leave a negative forecast with no gradient.
    errors = (apply_floor(outputs.point, targets.expected == 0) - targets.expected) / scale
    total_errors = (errors * targets.mask).cumsum(dim=1) / STEPS
    distances = (outputs.point - inputs.candidates[..., 0]) / scale
    shrinkage = torch.where(targets.is_real, SHRINKAGE_WEIGHT * ((distances / SHRINKAGE_WIDTH) ** 2).log1p(), 0)
    point_loss = errors.abs() + TOTAL_WEIGHT * total_errors.abs() + shrinkage

    bounds = outputs.point.detach() + outputs.margins
    bound_errors = (targets.future - apply_floor(bounds, targets.future == 0)) / scale
    interval_loss = (QUANTILE_WEIGHTS * _compute_pinball_loss(bound_errors, QUANTILES)).mean(dim=0)

    # The bounds of a total, as compute_total_bounds gives them. Only the loadings learn from this term.
    point = apply_floor(outputs.point.detach())
    margins = (apply_floor(bounds[:2].detach()) - point) / scale
    shared = margins * outputs.loadings
    total_margins = (shared.cumsum(dim=2) ** 2 + (margins**2 - shared**2).cumsum(dim=2)).clamp(min=1e-6).sqrt()
    total_bound_errors = ((targets.future - point) / scale).cumsum(dim=1) - TOTAL_SIGNS * total_margins
    total_interval_loss = _compute_pinball_loss(total_bound_errors / STEPS, TOTAL_QUANTILES).mean(dim=0)

    point_weights = torch.where(targets.is_real, REAL_POINT_WEIGHT, 1.0)
    interval_weights = torch.where(targets.is_real, REAL_INTERVAL_WEIGHT, GENERATED_INTERVAL_WEIGHT)
    interval_loss = interval_loss + TOTAL_INTERVAL_WEIGHT * total_interval_loss
    return (weights * (point_weights * point_loss + interval_weights * interval_loss)).mean()


def _compute_pinball_loss(errors: torch.Tensor, quantiles: torch.Tensor) -> torch.Tensor:
    return quantiles * errors + (-errors).relu()

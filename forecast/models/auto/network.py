"""The network's forward pass. The same code runs on NumPy arrays for users and on PyTorch tensors in training."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

# A NumPy array or a PyTorch tensor.
Array = Any

TRAINED_HORIZON = 18
ATTENTION_PERIODS = 24
BLOCK_COUNT = 2
# The outputs of a step, besides its mixture weights: a correction, four margins and a loading.
OUTPUT_COUNT = 6
# The network adds two candidates of its own, from attention over the recent values and seasonal changes.
ATTENTION_CANDIDATE_COUNT = 2
MAX_LOGIT, MAX_LOG_MARGIN = 12, 8


class NetworkInputs(NamedTuple):
    """Amounts are in units of each row's magnitude.

    Attributes:
        series_features: Shape (rows, features).
        step_features: Shape (rows, horizon, features).
        candidates: Shape (rows, horizon, candidates).
        recent_values: Shape (rows, ATTENTION_PERIODS).
        recent_changes: The same shape. Each value minus that of one cycle earlier.
        recent_mask: The same shape. 0 before the first value, and 1 from it on.
        last_cycle: Shape (rows, horizon). The seasonal naive forecast.
        line: Shape (rows, horizon). The recent least-squares line.
        line_share: Shape (rows, 1). Its fixed share of the forecast.
        correction_scale: Shape (rows, 1). It is 0 for a constant row, which is therefore forecast exactly.
        margin_scale: Shape (rows, 1).
    """

    series_features: Array
    step_features: Array
    candidates: Array
    recent_values: Array
    recent_changes: Array
    recent_mask: Array
    last_cycle: Array
    line: Array
    line_share: Array
    correction_scale: Array
    margin_scale: Array


class NetworkOutputs(NamedTuple):
    """Amounts are in units of each row's magnitude.

    Attributes:
        point: Shape (rows, horizon). A weighted mean of the candidates, plus a correction.
        margins: Shape (4, rows, horizon). Each bound minus `point`, in the order of BOUNDS.
        loadings: Shape (rows, horizon), from 0 to 1. The errors of two steps correlate as their loadings' product.
    """

    point: Array
    margins: Array
    loadings: Array


def run_network(weights: Mapping[str, Array], inputs: NetworkInputs, backend: ModuleType) -> NetworkOutputs:
    """Encode each history with a residual MLP, then decode each step with a smaller one that all steps share.

    Args:
        weights: "LAYER.weight", with shape (inputs, outputs), and "LAYER.bias" for each layer.
        inputs: Arrays of `backend`.
        backend: The module numpy or torch.
    """

    def apply_layer(name: str, values: Array) -> Array:
        return values @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def apply_relu(values: Array) -> Array:
        # PyTorch's own function has a far faster gradient than clipping.
        return values.relu() if hasattr(values, "relu") else values.clip(min=0)

    def apply_bounded_exp(values: Array, limit: float) -> Array:
        return backend.exp(limit * backend.tanh(values / limit))

    def apply_attention(name: str, values: Array) -> Array:
        scores = apply_bounded_exp(apply_layer(name, state), MAX_LOGIT) * inputs.recent_mask
        return (scores * values).sum(axis=1, keepdims=True) / scores.sum(axis=1, keepdims=True)

    state = apply_layer("encoder", inputs.series_features)
    for block in range(BLOCK_COUNT):
        state = state + apply_layer(
            f"block{block}.outer", apply_relu(apply_layer(f"block{block}.inner", apply_relu(state)))
        )
    state = apply_relu(state)
    step_state = apply_relu(apply_layer("context", state)[:, None] + apply_layer("step", inputs.step_features))
    step_state = step_state + apply_relu(apply_layer("decoder", step_state))

    shares = apply_bounded_exp(apply_layer("mixture", step_state), MAX_LOGIT)
    mixture = (
        (shares[..., :-ATTENTION_CANDIDATE_COUNT] * inputs.candidates).sum(axis=2)
        + shares[..., -2] * apply_attention("level", inputs.recent_values)
        + shares[..., -1] * (inputs.last_cycle + apply_attention("growth", inputs.recent_changes))
    ) / shares.sum(axis=2)
    outputs = apply_layer("output", step_state)
    widths = apply_bounded_exp(outputs[..., 1:5], MAX_LOG_MARGIN) * inputs.margin_scale[..., None]
    below, above, further_below, further_above = backend.moveaxis(widths, 2, 0)
    point = mixture + outputs[..., 0] * inputs.correction_scale
    return NetworkOutputs(
        point=point + inputs.line_share * (inputs.line - point),
        margins=backend.stack([-below, above, -below - further_below, above + further_above]),
        loadings=(1 + backend.tanh(outputs[..., 5])) / 2,
    )

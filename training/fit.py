"""Fits the network's weights with PyTorch, on one CPU thread."""

from collections.abc import Iterable

import click
import numpy as np
import torch

from forecast.models.auto import network
from forecast.models.auto.network import NetworkInputs, run_network
from training.examples import Examples, Targets
from training.loss import compute_loss

ENCODER_WIDTH, DECODER_WIDTH = 96, 32
BATCH_SIZE = 512
LEARNING_RATE, WARM_UP_STEPS, WEIGHT_DECAY = 0.006, 100, 0.3
HEADS = ("mixture", "output", "level", "growth")
# Training starts from the smoothers' blend: the heads are near zero, and that candidate has this logit.
HEAD_SCALE, BLEND_LOGIT = 0.05, 3.0
LOG_INTERVAL = 1000
# The coefficients of Muon's Newton-Schulz iteration, and the root mean square of an AdamW update, which it matches.
NEWTON_SCHULZ, UPDATE_SIZE, MOMENTUM = (3.4445, -4.775, 2.0315), 0.2, 0.95


def stack_examples(examples: Iterable[Examples]) -> list[torch.Tensor]:
    """Return one tensor for each field of NetworkInputs, then of Targets."""
    chunks = [
        [torch.from_numpy(array if array.dtype == bool else array.astype(np.float32)) for array in (*inputs, *targets)]
        for inputs, targets in examples
    ]
    return [torch.cat(column) for column in zip(*chunks, strict=True)]


def fit_weights(tensors: list[torch.Tensor], step_count: int, seed: int) -> dict[str, np.typing.NDArray[np.float16]]:
    """Return the weights after `step_count` batches drawn from `tensors`, as `stack_examples` gives them."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    input_count = len(NetworkInputs._fields)
    weights = _initialize_weights(NetworkInputs(*tensors[:input_count]))
    hidden = {name: value for name, value in weights.items() if value.ndim == 2 and not name.startswith(HEADS)}
    others = [value for name, value in weights.items() if name not in hidden]
    optimizer = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    momenta = {name: torch.zeros_like(value) for name, value in hidden.items()}
    loss_sum = 0.0
    for step in range(step_count):
        rate = optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / step_count)
        rows = torch.randint(len(tensors[0]), (BATCH_SIZE,))
        batch = [tensor.index_select(0, rows) for tensor in tensors]
        inputs = NetworkInputs(*batch[:input_count])
        loss = compute_loss(inputs, run_network(weights, inputs, torch), Targets(*batch[input_count:]))
        for value in weights.values():
            value.grad = None
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, error_if_nonfinite=True)
        optimizer.step()
        for name, value in hidden.items():
            _apply_muon_step(value, momenta[name], rate)
        loss_sum += loss.item()
        if (step + 1) % LOG_INTERVAL == 0:
            click.echo(f"Step {step + 1} of {step_count}: loss {loss_sum / LOG_INTERVAL:.4f}", err=True)
            loss_sum = 0.0
    return {name: value.detach().numpy().astype(np.float16) for name, value in weights.items()}


def _initialize_weights(inputs: NetworkInputs) -> dict[str, torch.Tensor]:
    blocks = [f"block{block}.{layer}" for block in range(network.BLOCK_COUNT) for layer in ("inner", "outer")]
    shapes = {
        "encoder": (inputs.series_features.shape[1], ENCODER_WIDTH),
        **dict.fromkeys(blocks, (ENCODER_WIDTH, ENCODER_WIDTH)),
        **dict.fromkeys(("level", "growth"), (ENCODER_WIDTH, network.ATTENTION_PERIODS)),
        "context": (ENCODER_WIDTH, DECODER_WIDTH),
        "step": (inputs.step_features.shape[2], DECODER_WIDTH),
        "decoder": (DECODER_WIDTH, DECODER_WIDTH),
        "mixture": (DECODER_WIDTH, inputs.candidates.shape[2] + network.ATTENTION_CANDIDATE_COUNT),
        "output": (DECODER_WIDTH, network.OUTPUT_COUNT),
    }
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = torch.randn(shape) * shape[0] ** -0.5 * (HEAD_SCALE if name in HEADS else 1)
        weights[f"{name}.bias"] = torch.zeros(shape[1])
    weights["mixture.bias"][0] = BLEND_LOGIT
    return {name: value.requires_grad_() for name, value in weights.items()}


@torch.no_grad()
def _apply_muon_step(weight: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Move `weight` along its orthogonalized momentum. torch.optim.Muon uses bfloat16, which is slow on most CPUs."""
    assert weight.grad is not None
    momentum.lerp_(weight.grad, 1 - MOMENTUM)
    update = weight.grad.lerp(momentum, MOMENTUM)
    update /= update.norm().clamp(min=1e-12)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = update.T @ update
        update = torch.addmm(update, update, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), beta=linear)
    weight.mul_(1 - rate * WEIGHT_DECAY).sub_(update, alpha=rate * UPDATE_SIZE * max(weight.shape) ** 0.5)

"""Writes the weights of the automatic forecast. It needs the extra `training`.

python -m training
python -m training --without M3 --fraction 0.4 --output benchmarks/left_out/M3.npz
"""

from itertools import chain
from pathlib import Path

import click
import numpy as np

from forecast.models.auto.model import WEIGHTS_PATH
from training.examples import draw_generated_examples, draw_real_examples
from training.fit import fit_weights, stack_examples
from training.public_series import SOURCES

SEED = 0
GENERATED_COUNT, REAL_COUNT = 200_000, 110_000
STEP_COUNT = 6000


@click.command()
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS_PATH)
@click.option("--without", type=click.Choice(SOURCES), help="Leave this source out.")
@click.option("--validation", is_flag=True, help="Leave out the end of each history, to tune on it.")
@click.option("--fraction", type=click.FloatRange(0.01, 10), default=1.0, help="Scale the examples and the steps.")
def train_network(output: Path, without: str | None, validation: bool, fraction: float) -> None:
    generated_rng, real_rng = np.random.default_rng(SEED).spawn(2)
    sources = [source for source in SOURCES if source != without]
    examples = chain(
        draw_generated_examples(generated_rng, round(fraction * GENERATED_COUNT)),
        draw_real_examples(real_rng, round(fraction * REAL_COUNT), sources, validation),
    )
    np.savez(output, allow_pickle=False, **fit_weights(stack_examples(examples), round(fraction * STEP_COUNT), SEED))


if __name__ == "__main__":
    train_network()

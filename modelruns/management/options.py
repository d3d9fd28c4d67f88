"""What `run_model` and `pack_run` both take."""

from argparse import ArgumentParser
from typing import Any

from modelruns.kinds.grid import DEFAULT_SEEDS
from modelruns.science.predictions import DEFAULT_SAMPLES, PRECISIONS


def add_to(parser: ArgumentParser) -> None:
    parser.add_argument("stimuli", help="the stimulus set's name")
    parser.add_argument("--until", type=float, metavar="MARGIN", help="stop once each step is known to ± MARGIN nats")
    parser.add_argument("--seeds", type=int, help=f"on a grid (default {DEFAULT_SEEDS}, or 1 with --until)")
    parser.add_argument("--untrained", action="store_true", help="the same architecture with random weights")
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    parser.add_argument("--samples", type=int, default=DEFAULT_SAMPLES, help="first words a prompt, in English")


def chosen(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in ("seeds", "untrained", "precision", "samples", "until")}

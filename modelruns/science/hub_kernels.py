"""Keeping transformers from fetching compiled kernels from the Hub and running them, as it does on CUDA."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import kernels
from transformers.integrations import hub_kernels


def _refuse(name: str, *arguments: object, **options: object) -> None:
    raise ImportError(f"it needs the kernel {name}, and iwlab runs no code from the Hub")


@contextmanager
def without_hub_kernels() -> Iterator[None]:
    """Only for the block, so that a notebook's other models are left as they are.

    The variable is not enough: GPT-Neo and RWKV, among others, ask for kernels without looking at it.
    """
    with (
        patch.dict(os.environ, USE_HUB_KERNELS="NO"),
        patch.object(kernels, "get_kernel", _refuse),
        patch.object(hub_kernels, "get_kernel_hub", _refuse),
    ):
        yield

"""Keeping transformers from fetching compiled kernels from the Hub and running them, as it does on CUDA."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from transformers.integrations import hub_kernels


def _refuse(name: str, *arguments: object, **options: object) -> None:
    raise ImportError(f"it needs the kernel {name}, and iwlab runs no code from the Hub")


@contextmanager
def without_hub_kernels() -> Iterator[None]:
    """Refuse every request for a kernel. Only for the block, so that a notebook's other models are left as they are."""
    with ExitStack() as stack:
        # Transformers has imported the package `kernels` if it is installed.
        for module, name in ((sys.modules.get("kernels"), "get_kernel"), (hub_kernels, "get_kernel_hub")):
            if hasattr(module, name):
                stack.enter_context(patch.object(module, name, _refuse))
        yield


@contextmanager
def building_without_hub_kernels() -> Iterator[None]:
    """Also tell transformers not to ask, so that a network which is built in the block chooses torch's own code.

    The variable is not enough: GPT-Neo, RWKV and bitsandbytes, among others, ask for kernels without looking at it.
    """
    earlier = os.environ.get("USE_HUB_KERNELS")
    os.environ["USE_HUB_KERNELS"] = "NO"
    try:
        with without_hub_kernels():
            yield
    finally:
        if earlier is None:
            os.environ.pop("USE_HUB_KERNELS", None)
        else:
            os.environ["USE_HUB_KERNELS"] = earlier

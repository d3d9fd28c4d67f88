"""Making a network compute the same function faster.

In `bfloat16` and `float16` only the layers' matrix products are in 16 bits. Embeddings, residuals, norms and
the output head stay in float32: GPT-2 wholly in bfloat16 would move predictions hundreds of times further.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

HEAD_ROWS = 256
_TANH_GELUS = {"NewGELUActivation", "FastGELUActivation", "GELUTanh", "PytorchGELUTanh"}


class QuickGelu(nn.Module):
    """GPT-2's activation: one fused kernel on a GPU.

    On a CPU that kernel's tanh is slow, so it is written as the sigmoid that it equals, over pieces that stay in
    the cache. It then overwrites its input, which an MLP has no further use for.
    """

    SLOPE = math.sqrt(8 / math.pi)
    PIECE = 2**16

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu" or x.dtype != torch.float32 or x.requires_grad or not x.is_contiguous():
            return nn.functional.gelu(x, approximate="tanh")
        slope = x.new_tensor(self.SLOPE)
        for piece in x.view(-1).split(self.PIECE * torch.get_num_threads()):
            piece.mul_(torch.addcmul(slope, piece, piece, value=0.044715 * self.SLOPE).mul_(piece).sigmoid_())
        return x


@contextmanager
def computing_in(precision: str, device: torch.device) -> Iterator[None]:
    with _exact_float32():
        if precision == "float32":
            yield
        else:
            with torch.autocast(device.type, getattr(torch, precision), cache_enabled=False):
                yield


@contextmanager
def _exact_float32() -> Iterator[None]:
    """Keep torch from rounding float32 operands to TF32 or bfloat16, which the environment or a notebook may allow."""
    backends: Any = torch.backends
    operations = [backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul, backends.mkldnn.conv]
    earlier_precisions = [operation.fp32_precision for operation in operations]
    for operation in operations:
        operation.fp32_precision = "ieee"
    # Torch also has an older setting for matrix products, and raises an error where it finds that the two disagree.
    earlier_matmul_precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(earlier_matmul_precision)
        for operation, precision in zip(operations, earlier_precisions, strict=True):
            operation.fp32_precision = precision


def tune(network: Any) -> None:
    """Swap in the quick activation, and keep the output head out of 16-bit arithmetic."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child).__name__ in _TANH_GELUS and type(module).__name__.endswith("MLP"):
                setattr(module, name, QuickGelu())
        if isinstance(module, Conv1D):
            # Laid out in memory as a Linear's weight is, which multiplies faster.
            module.weight.data = module.weight.data.T.contiguous().T

    head = network.get_output_embeddings()
    project = head.forward
    is_plain = type(head) is nn.Linear and head.bias is None

    def in_float32(hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            if hidden.device.type != "cpu" or not is_plain:
                return project(hidden.float())
            # A CPU multiplies few rows by a very tall matrix up to twice as fast in slices that stay in its cache.
            return torch.cat([hidden.float() @ rows.T for rows in head.weight.split(HEAD_ROWS)], -1)

    head.forward = in_float32


def _products(network: Any) -> list[Any]:
    head = network.get_output_embeddings()
    return [module for module in network.modules() if isinstance(module, nn.Linear | Conv1D) and module is not head]


def store_for(precision: str, network: Any) -> None:
    """Cast each weight once to the type that it is computed in."""
    narrow = {id(weight) for module in _products(network) for weight in module.parameters()}
    for weight in network.parameters():
        # Stacked matrices are a mixture's experts.
        is_narrow = id(weight) in narrow or weight.ndim > 2
        weight.data = weight.data.to(getattr(torch, precision) if is_narrow else torch.float32)

"""The Jensen-Shannon divergence between whole distributions, computed where they lie."""

import torch
from torch import Tensor


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    """In nats, over the last axis. Each term is a ratio's logarithm, so small divergences keep their digits."""
    middle = (p + q).mul_(0.5).clamp_min_(torch.finfo(p.dtype).tiny)

    def towards_middle(side: Tensor) -> Tensor:
        return (side / middle).clamp_min_(torch.finfo(p.dtype).tiny).log_().mul_(side).sum(-1)

    return (towards_middle(p) + towards_middle(q)).mul_(0.5).clamp_min_(0)

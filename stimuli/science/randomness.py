"""Randomness that depends on its key alone: not on order, process or library version."""

import hashlib

import numpy as np
from numpy.typing import NDArray


def _stream(key: tuple[object, ...], size: int) -> bytes:
    return hashlib.shake_256("\x1f".join(map(str, key)).encode()).digest(size)


def number(*key: object) -> int:
    """A uniform 64-bit integer."""
    return int.from_bytes(_stream(key, 8), "little")


def numbers(count: int, *key: object) -> NDArray[np.uint64]:
    """Uniform 64-bit integers. Asking for more leaves the first ones as they were."""
    return np.frombuffer(_stream(key, 8 * count), dtype="<u8")


def permutation(count: int, *key: object) -> list[int]:
    return numbers(count, *key).argsort(kind="stable").tolist()

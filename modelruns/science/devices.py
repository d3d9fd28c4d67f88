"""The hardware that this process may use, and where on it a model goes."""

import ctypes
import gc
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import psutil
import torch
from accelerate import infer_auto_device_map
from accelerate.utils import get_balanced_memory

from iwproject.errors import Refusal

# Weights may fill this share of a device; the rest is for the batches.
WEIGHTS_SHARE = 0.85
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def _is_cpu_chosen() -> bool:
    """The variable is read here, not in Django's settings, since clusters and notebooks score without Django."""
    setting = os.environ.get("IWLAB_DEVICE", "").strip().lower()
    if setting not in ("", "auto", "cpu"):
        raise Refusal("IWLAB_DEVICE is {setting}; set it to auto or cpu.", setting=setting)
    return setting == "cpu"


def kind() -> str:
    if _is_cpu_chosen():
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def check_usable() -> None:
    """Refuse to score slowly on the CPU of a host whose GPU this torch cannot use, unless the CPU was asked for."""
    if _is_cpu_chosen() or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return
    cards = _cards()
    if not cards:
        return
    if not torch.version.cuda:
        cause = "has no CUDA; install a CUDA build from pytorch.org"
    elif not torch.cuda.is_available():
        cause = "is for a newer driver, or the driver's modules are not loaded; install a build for an older CUDA"
    elif not _has_kernels():
        cause = "has no kernels for this card; install a build for CUDA 12.6"
    else:
        return
    raise Refusal(
        "This host has {card}, but torch {version} {cause}, or set IWLAB_DEVICE=cpu to use the CPU.",
        card=cards[0],
        version=torch.__version__,
        cause=cause,
    )


def _cards() -> list[str]:
    """As the driver knows them, with its version."""
    tool = shutil.which("nvidia-smi")
    if not tool:
        return []
    listed = subprocess.run([tool, "--query-gpu=name,driver_version", "--format=csv,noheader"], capture_output=True)
    return [] if listed.returncode else listed.stdout.decode().replace(", ", " with driver ").splitlines()


def _has_kernels() -> bool:
    try:
        return torch.ones(2, device="cuda").sum().item() == 2
    except RuntimeError as error:
        return is_out_of_memory(error)


def describe() -> str:
    if kind() == "cuda":
        cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
        return " + ".join(f"{card.name} ({card.total_memory / 2**30:.0f} GiB)" for card in cards)
    processor = _offers().get("cpu_name") or "CPU"
    return f"{processor} (MPS)" if kind() == "mps" else f"{processor} (CPU × {torch.get_num_threads()})"


def _offers() -> Mapping[str, Any]:
    """Older versions of torch do not tell."""
    return getattr(torch.cpu, "get_capabilities", dict)()


def quick_precisions() -> list[str]:
    """The arithmetics that this hardware does faster than float32, in the order to try them."""
    if kind() == "cuda":
        generation = torch.cuda.get_device_capability()[0]
        return ["bfloat16", "float16"] if generation >= 8 else ["float16"] if generation == 7 else []
    if kind() == "mps":
        return ["float16"]
    offers = _offers()
    return ["bfloat16"] if offers.get("avx512_bf16") or offers.get("amx_bf16") else []


def room() -> dict[Any, int]:
    """Bytes free for weights, by device."""
    free: dict[Any, int]
    if kind() == "cuda":
        free = {index: torch.cuda.mem_get_info(index)[0] for index in range(torch.cuda.device_count())}
    elif kind() == "mps":
        free = {"mps": torch.mps.recommended_max_memory()}
    else:
        free = {"cpu": min([psutil.virtual_memory().available, *_free_in_cgroups()])}
    return {device: int(size * WEIGHTS_SHARE) for device, size in free.items()}


def _free_in_cgroups() -> Iterator[int]:
    """The bytes left under each memory limit that a Slurm job, a container or a service puts on this process."""
    try:
        memberships = CGROUP_MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers:
            root = CGROUP_ROOT
            files = ("memory.max", "memory.current", "")
        elif "memory" in controllers.split(","):
            root = CGROUP_ROOT / "memory"
            files = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
        else:
            continue
        # A limit holds for all the groups below it. In a container, the root is the container's own group.
        own_group = PurePosixPath(path.lstrip("/"))
        for group in (own_group, *own_group.parents):
            free = _free_in_cgroup(root / group, *files)
            if free is not None:
                yield free


def _free_in_cgroup(folder: Path, limit_file: str, usage_file: str, statistic_prefix: str) -> int | None:
    """None if the group has no limit, or is not visible from here."""
    try:
        limit = (folder / limit_file).read_text().strip()
        usage = int((folder / usage_file).read_text())
        statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    except OSError:
        return None
    if limit == "max":
        return None
    # The usage includes cached files, such as a model that was just downloaded, which the kernel drops when it must.
    cached = sum(int(statistics.get(statistic_prefix + name, 0)) for name in ("active_file", "inactive_file"))
    return max(0, int(limit) - usage + cached)


def layout(skeleton: Any, room: dict[Any, int]) -> dict[str, Any] | None:
    """The device of each part of a model: one for all if it fits, else whole layers over all GPUs, else None."""
    size = sum(weight.nbytes for weight in skeleton.parameters())
    roomiest = max(room, key=room.__getitem__)
    if size <= room[roomiest]:
        return {"": roomiest}
    if size > sum(room.values()):
        return None
    layers = list(skeleton._no_split_modules or [])
    for memory in (get_balanced_memory(skeleton, dict(room), layers), dict(room)):
        places = infer_auto_device_map(skeleton, memory, layers)
        if set(places.values()) <= set(room):
            return dict(places)
    return None


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an exception of its own for it."""
    told = any(phrase in str(error) for phrase in ("out of memory", "can't allocate memory", "Invalid buffer size"))
    return told or isinstance(error, torch.OutOfMemoryError | MemoryError)


def release_memory() -> None:
    gc.collect()
    if kind() != "cpu":
        getattr(torch, kind()).empty_cache()


def keep_freed_memory() -> None:
    """Have glibc reuse a layer's buffers. By default it returns them, and each is then faulted in page by page."""
    if sys.platform != "linux":
        return
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        trim_threshold = -1
        mmap_threshold = -3
        mallopt(trim_threshold, 2**30)
        mallopt(mmap_threshold, 2**27)

"""How a run names its model: by Hugging Face id, by a folder's absolute path, or as `api:NAME`."""

import hashlib
import os
from pathlib import Path

from iwproject.errors import Refusal
from iwproject.model_names import holds_model, is_api_model, is_hub_id
from modelruns.models import MODEL_LENGTH

PAPER_MODELS = ("Qwen/Qwen2.5-1.5B", "openai-community/gpt2", "uer/gpt2-chinese-cluecorpussmall")


def canonical(model: str | Path) -> str:
    """An absolute path need not exist here: the folder may be on the GPU hosts alone."""
    name = os.path.expanduser(str(model).strip())  # noqa: PTH111  Path.expanduser raises on an unknown user.
    if name and name.isprintable() and len(name) <= MODEL_LENGTH:
        if is_api_model(name):
            return name
        if Path(name).is_absolute() or holds_model(Path(name)):
            return os.path.normpath(Path(name).absolute())
        if is_hub_id(name):
            return name
    raise Refusal("“{model}” is neither a Hugging Face id nor a model's folder.", model=name[:100])


def stamp(model: str) -> str:
    """Changes when a folder's files do, without reading them; "" for anything but a folder on this host."""
    folder = Path(model)
    if not (folder.is_absolute() and folder.is_dir()):
        return ""
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()]
    return hashlib.sha256(repr(sorted(files)).encode()).hexdigest()

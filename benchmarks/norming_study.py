"""Takes folders of items and answers from import to export, and prints the CPU seconds that each took.

benchmarks.commands runs it with the iwlab that is to be timed on the path, which may be 0.3.0.
"""

import io
import sys
import time
from pathlib import Path

import django
from django.core.management import call_command


def study(model: str, folder: Path, out: Path) -> None:
    name = folder.name
    for command in (
        ["import_items", name, folder / "items.csv", "--language=en"],
        ["create_study", name, f"--stimuli={name}", "--participants=100"],
        ["import_responses", name, folder / "answers.csv"],
        ["run_model", name, f"--model={model}", "--precision=float32", "--wait"],
        ["export", f"--study={name}", "--out", out / name],
    ):
        call_command(*command, stdout=io.StringIO())
    if not (out / name / "model_cloze.csv").exists():
        raise SystemExit("The export lacks the model's probabilities.")


def main(model: str, out: str, *folders: str) -> None:
    django.setup()
    call_command("migrate", verbosity=0)
    for folder in folders:
        started = time.process_time()
        study(model, Path(folder), Path(out))
        print(time.process_time() - started, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

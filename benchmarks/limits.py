"""What it costs to refuse a file that is past a limit: `python -m benchmarks.limits`. The aim is 5 s and 500 MB.

Names of readers as arguments, such as `backup`, choose their cases.
"""

import gzip
import io
import resource
import sys
import time
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

from benchmarks.site import site
from iwproject.errors import Refusal
from tests.packed import unzipped, workbook_with, zipped

ANSWERS = b"participant,item,window,condition,answer"
ROW = b"<row><c><v>1</v></c></row>"
BACKUP = Path(__file__).parents[1] / "tests/released/0.2.0/backup.zip"
MEGABYTE = 2**20


def backup_with(member: str, pieces: Iterable[bytes]) -> bytes:
    """A real backup with one member replaced. The cases below are files of 3 to 5 MB."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in unzipped(BACKUP.read_bytes()).items():
            with archive.open(name, "w", force_zip64=True) as stream:
                stream.writelines(pieces if name == member else [content])
    return file.getvalue()


# Each file's reader, name and content.
CASES = {
    "49 MB of answers, 3.3 million rows": ("answers", "a.csv", lambda: ANSWERS + b"\n1,1,8,normal,a" * 3_300_000),
    "a workbook of 10 million rows": ("answers", "a.xlsx", lambda: workbook_with(ROW * 10_000_000)),
    "a workbook with cells in column XFD": (
        "corpus",
        "a.xlsx",
        lambda: workbook_with(
            b"".join(b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (row, row) for row in range(3, 9_000))
        ),
    ),
    "a ZIP of 8.7 million empty records": (
        "corpus",
        "a.zip",
        lambda: zipped({"a.jsonl": b'{"text": ""}\n' * 8_700_000}),
    ),
    "lists nested 700 deep": ("corpus", "a.json", lambda: b"[" * 700 + b"]" * 700),
    "a .gz of 2 GB": ("corpus", "a.txt.gz", lambda: gzip.compress(b"a " * 2**24) * 64),
    "a payout sheet of 500,000 bad rows": ("payouts", "a.csv", lambda: b"payout,amount,paid" + b"\nx,1,yes" * 500_000),
    "a backup whose manifest unpacks to 700 MB": (
        "backup",
        "a.zip",
        lambda: backup_with("manifest.json", [b" " * MEGABYTE] * 700),
    ),
    "a backup with a row of 700 MB": (
        "backup",
        "a.zip",
        lambda: backup_with("tables/stimuli_wordpool.jsonl", [b"[]," * (MEGABYTE // 3)] * 700),
    ),
    "a backup with 70 million equal rows": (
        "backup",
        "a.zip",
        lambda: backup_with("tables/stimuli_wordpool.jsonl", [b"[1, 1, 1]\n" * 100_000] * 700),
    ),
    "a backup with 35 rows of 20 MB": (
        "backup",
        "a.zip",
        lambda: backup_with(
            "tables/stimuli_wordpool.jsonl", (b'[%d, 1, "%s"]\n' % (row, b"a" * 20 * MEGABYTE) for row in range(35))
        ),
    ),
    "a design file of 16 million empty lists": ("design", "a.json", lambda: b"[" + b"[]," * 16_000_000 + b"[]]"),
}


def make(case: str, path: Path) -> None:
    path.write_bytes(CASES[case][2]())


def read(case: str, path: Path, data: str) -> None:
    with site(data):
        from humanstudy import restoring
        from humanstudy.imports import imported_answers
        from humanstudy.models import Study
        from humanstudy.payments import marked_sheets
        from iwproject.actions import SHELL
        from stimuli.corpora import storage
        from stimuli.science.articles import Filters
        from workbench import design_files

        started = time.process_time()
        told = "not refused"
        try:
            reader = CASES[case][0]
            if reader == "corpus":
                storage.import_corpus(SHELL, "other", path, "en", Filters())
            elif reader == "backup":
                restoring.restore(path, replace=True)
            elif reader == "design":
                with path.open("rb") as file:
                    design_files.load(SHELL, file)
            elif reader == "answers":
                imported_answers.import_responses(SHELL, Study.objects.get(), path.read_bytes(), path.name)
            else:
                marked_sheets.import_sheet(SHELL, Study.objects.get(), path.read_bytes(), path.name)
        except Refusal as refusal:
            told = str(refusal)
        seconds = time.process_time() - started
        peak = peak_megabytes()
        print(f"| {case} | {seconds:.1f} | {peak:.0f} | {told} |", flush=True)
        sys.exit(seconds > 5 or peak > 500 or told == "not refused")


def peak_megabytes() -> float:
    """Linux's `ru_maxrss` would include what the parent once had."""
    with suppress(OSError):
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def apart(function, *arguments) -> int:
    """Call the function in a new process, and return its exit code."""
    process = get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def main() -> None:
    with site() as scratch:
        from tests.stock import open_study

        open_study("study")
        print("| file | CPU s | peak MB | answer |\n| --- | --- | --- | --- |")
        missed = False
        for case, (reader, name, _) in CASES.items():
            if sys.argv[1:] and reader not in sys.argv[1:]:
                continue
            apart(make, case, scratch / name)
            if apart(read, case, scratch / name, str(scratch)) != 0:
                missed = True
    sys.exit(missed)


if __name__ == "__main__":
    main()

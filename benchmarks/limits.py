"""What it costs to refuse a file that is past a limit: `python -m benchmarks.limits`. The aim is 5 s and 500 MB."""

import gzip
import resource
import sys
import time
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

from benchmarks.site import site
from iwproject.errors import Refusal
from tests.packed import workbook_with, zipped

ANSWERS = b"participant,item,window,condition,answer"
ROW = b"<row><c><v>1</v></c></row>"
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
}


def make(case: str, path: Path) -> None:
    path.write_bytes(CASES[case][2]())


def read(case: str, path: Path, data: str) -> None:
    with site(data):
        from humanstudy import imported_answers, payouts
        from humanstudy.models import Study
        from iwproject.actions import SHELL
        from stimuli import corpora
        from stimuli.science.articles import Filters

        started, told = time.process_time(), "not refused"
        try:
            if (reader := CASES[case][0]) == "corpus":
                corpora.import_corpus(SHELL, "other", path, "en", Filters())
            else:
                take = imported_answers.import_responses if reader == "answers" else payouts.import_sheet
                take(SHELL, Study.objects.get(), path.read_bytes(), path.name)
        except Refusal as refusal:
            told = str(refusal)
        seconds, peak = time.process_time() - started, peak_megabytes()
        print(f"| {case} | {seconds:.1f} | {peak:.0f} | {told} |", flush=True)
        sys.exit(seconds > 5 or peak > 500 or told == "not refused")


def peak_megabytes() -> float:
    """Linux's `ru_maxrss` would include what the parent once had."""
    with suppress(OSError):
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def apart(function, *arguments) -> int:
    (process := get_context("spawn").Process(target=function, args=arguments)).start()
    process.join()
    return process.exitcode


def main() -> None:
    with site() as scratch:
        from tests.stock import open_study

        open_study("study")
        print("| file | CPU s | peak MB | answer |\n| --- | --- | --- | --- |")
        missed = False
        for case, (_, name, _) in CASES.items():
            apart(make, case, scratch / name)
            missed |= bool(apart(read, case, scratch / name, str(scratch)))
    sys.exit(missed)


if __name__ == "__main__":
    main()

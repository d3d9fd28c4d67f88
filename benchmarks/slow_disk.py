"""The crowd on a slow disk, with and without group commit: `python -m benchmarks.slow_disk [MILLISECONDS ...]`.

A library that is preloaded into the server delays every flush to disk, so this needs Linux and a C compiler.
docs/load-and-faults.md has the figures.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import web
from tests import crowd, servers

TRIALS = 10
SERVE_WITHOUT_GROUP_COMMIT = """
from django.db import transaction
from workbench import cli
from iwproject.storage import group_commit

group_commit.atomic = transaction.atomic
cli.main()
"""
TIME_A_COMMIT = """
import time
from django.contrib.auth.models import Group

started = time.perf_counter()
for number in range(20):
    Group.objects.create(name=number)
print((time.perf_counter() - started) / 20 * 1000)
"""


class LabWithoutGroupCommit(servers.Lab):
    def _options(self, arguments):
        options = super()._options(arguments)
        if arguments[0] == "serve":
            options["args"] = [sys.executable, "-c", SERVE_WITHOUT_GROUP_COMMIT, *map(str, arguments)]
        return options


def measure(bench, library, delay_ms, lab_class, label):
    with closing(lab_class(Path(tempfile.mkdtemp(dir=bench.folder)))) as lab:
        lab.run("migrate")
        entry = crowd.open_study(lab, size=bench.study_size, trials=TRIALS)
        lab.environment |= {"LD_PRELOAD": str(library), "FLUSH_DELAY_MS": str(delay_ms)}
        commit_ms = float(lab.python(TIME_A_COMMIT))
        assert commit_ms >= delay_ms, "SQLite's flushes are not being delayed"
        roots = [lab.serve().pid]
        web.settle(roots)
        bench.play_crowd(f"+{delay_ms} ms a flush ({commit_ms:.0f} ms a commit), {label}", lab, entry, roots)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("delays", nargs="*", type=int, default=[10, 30], help="added to each flush (default: 10 30)")
    parser.add_argument("--people", type=int, default=1000, help="in the crowd")
    options = parser.parse_args()
    with web.new_bench(options) as bench:
        library = bench.folder / "slow_disk.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_suffix(".c")], check=True)
        for delay_ms in options.delays:
            measure(bench, library, delay_ms, servers.Lab, "group commit")
            measure(bench, library, delay_ms, LabWithoutGroupCommit, "a commit for each write")
    web.print_load()


if __name__ == "__main__":
    main()

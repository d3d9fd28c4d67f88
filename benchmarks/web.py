"""Whole participants through the real pages on loopback: `python -m benchmarks.web [PART ...]`.

docs/load-and-faults.md has the method and the figures. The exit status is 1 if an answer was lost or a request failed.
"""

import argparse
import math
import os
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks import web_otree
from iwproject.environment import allow_open_files
from tests import crowd, servers

PARTS = ("peer", "stored", "arrivals", "crowd", "busy", "importing")
AT_ONCE = 20
ARRIVALS = 300
ARRIVAL_SECONDS = 60
PACE_SECONDS = 8
TARGET_RATIO = 5
TARGET_P95_MS = 200
COLUMNS = (
    "case | trials | CPU ms a trial | trials/s | answer p50 ms | p95 | p99 | slowest request | other pages p95 | errors"
)


@dataclass
class Figures:
    trials: int
    cpu_ms: float
    p95_ms: float
    errors: int


def cpu_seconds(roots):
    """Of these processes and all their descendants, living or ended."""
    total = 0.0
    for root in map(psutil.Process, roots):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def settle(roots):
    """Wait until the server's children have finished starting."""

    def is_quiet():
        before = cpu_seconds(roots)
        time.sleep(2)
        return cpu_seconds(roots) - before < 0.05

    servers.eventually(is_quiet)


class Bench:
    def __init__(self, folder, options):
        self.folder, self.options, self.results = folder, options, {}

    def play(self, case, people, entry, roots, arrival=0):
        """Send everybody from the entry link to the last page, and print a row unless `case` is None."""

        def take_part(number):
            time.sleep(arrival * number / len(people))
            people[number].take_part(entry)

        cpu, started = cpu_seconds(roots), time.perf_counter()
        with ThreadPoolExecutor(len(people)) as threads:
            list(threads.map(take_part, range(len(people))))
        seconds, cpu = time.perf_counter() - started, cpu_seconds(roots) - cpu
        if case is None:
            return
        answers, pages = (
            [1000 * s for person in people for s in person.latencies[kind]] for kind in ("answer", "page")
        )
        p50, p95, p99 = np.percentile(answers, [50, 95, 99])
        pages_p95 = np.percentile(pages, 95)
        errors = sum(person.troubles.total() for person in people)
        row = self.results[case] = Figures(len(answers), 1000 * cpu / len(answers), max(p95, pages_p95), errors)
        print(
            f"| {case} | {row.trials:,} | {row.cpu_ms:.2f} | {row.trials / seconds:.0f} "
            f"| {p50:.0f} | {p95:.0f} | {p99:.0f} | {max(answers + pages):.0f} | {pages_p95:.0f} | {errors} |",
            flush=True,
        )

    def play_iwlab(self, case, lab, entry, roots, count=AT_ONCE, arrival=0, pause=lambda: None):
        people = [crowd.Person(crowd.connect(lab.port), seed, pause) for seed in range(count)]
        self.play(case, people, entry, roots, arrival)
        assert crowd.told(people) == crowd.stored(lab, people), "what was acknowledged is not what is stored"

    @contextmanager
    def lab(self, **environment):
        with closing(servers.Lab(Path(tempfile.mkdtemp(dir=self.folder)), **environment)) as lab:
            lab.run("migrate")
            yield lab

    def peer(self):
        self.side_by_side("SQLite", dict, [])
        try:
            postgres = servers.Postgres()
        except FileNotFoundError:
            print("PostgreSQL is skipped: it is not installed.", file=sys.stderr)
            return
        with closing(postgres):
            self.side_by_side("PostgreSQL", lambda: {"DATABASE_URL": postgres.new_database()}, [postgres.pid])

    def side_by_side(self, name, new_database, database_pids):
        with self.lab(**new_database()) as lab:
            entry = crowd.open_study(lab)
            roots = [lab.serve().pid, *database_pids]
            self.play_iwlab(None, lab, entry, roots, count=2)
            settle(roots)
            self.play_iwlab(f"iwlab, {name}", lab, entry, roots)
        if web_otree.APP.is_dir():
            with web_otree.serving(self.folder / f"otree-{name}", **new_database()) as (server, port, new_session):
                for case, count in ((None, 2), (f"oTree, {name}", AT_ONCE)):
                    people = [web_otree.Person(crowd.connect(port), seed) for seed in range(count)]
                    entry, roots = new_session(count), [server.pid, *database_pids]
                    settle(roots)
                    self.play(case, people, entry, roots)

    def stored(self):
        for count in (100, 10_000):
            with self.lab() as lab:
                entry = lab.python(
                    "from tests.stock import *\n"
                    f"study = open_study('study', size={count + 100}); add_finishers(study, {count})\n"
                    "print(study.entry_path)"
                )
                roots = [lab.serve().pid]
                self.play_iwlab(None, lab, entry, roots, count=2)
                settle(roots)
                self.play_iwlab(f"{count:,} stored", lab, entry, roots, count=2 * AT_ONCE)

    def arrivals(self):
        """From the link through consent to the first trial."""
        for items, count in ((50, 100), (500, 10_000)):
            with self.lab() as lab:
                entry = lab.python(
                    "from tests.stock import *\n"
                    f"study = open_study('study', {items}, size={count + 400}); add_finishers(study, {count})\n"
                    "print(study.entry_path)"
                )
                server = psutil.Process(lab.serve().pid)
                crowd.Person(crowd.connect(lab.port)).join(entry)
                settle([server.pid])
                before = sum(server.cpu_times()[:2])
                for _ in range(ARRIVALS):
                    crowd.Person(crowd.connect(lab.port)).join(entry).connection.close()
                cost_ms = 1000 * (sum(server.cpu_times()[:2]) - before) / ARRIVALS
                print(f"An arrival at {items} items and {count:,} stored: {cost_ms:.1f} ms of CPU", flush=True)

    @property
    def study_size(self):
        """The crowd's size, rounded up so that the lists are equal."""
        return 100 * math.ceil(self.options.people / 100)

    def play_crowd(self, case, lab, entry, roots):
        rng = random.Random(0)

        def think():
            time.sleep(PACE_SECONDS * rng.uniform(0.5, 1.5))

        self.play_iwlab(case, lab, entry, roots, self.options.people, ARRIVAL_SECONDS, think)

    def crowd(self, beside="", work=None, trials=None):
        with self.lab() as lab, ExitStack() as background:
            entry = crowd.open_study(lab, size=self.study_size, trials=trials or self.options.trials)
            roots = [lab.serve().pid]
            settle(roots)
            if work:
                background.enter_context(work(lab))
            self.play_crowd(f"crowd of {self.options.people:,}{beside}", lab, entry, roots)

    def busy(self):
        self.crowd(", with a model run and exports", self.other_work, 10)

    def importing(self):
        self.crowd(", with the largest import", self.largest_import, 10)

    @contextmanager
    def largest_import(self, lab):
        """Another study takes 500,000 answers. Afterwards the API's last page of them is timed."""
        other = lab.python("from tests.stock import *; print(open_study('other').pk)")
        rows = "".join(f"\nP{who},{item},8,random,好" for who in range(10_000) for item in range(1, 51))
        file = {"file": ("a.csv", f"participant,item,window,condition,answer{rows}".encode())}
        stored = partial(lab.rows, "SELECT COUNT(*) FROM humanstudy_participant WHERE origin = 'imported'")
        with crowd.Researcher(lab.url) as researcher:
            researcher.sign_in()
            researcher.submit(f"/admin/humanstudy/study/{other}/people/import/", file)
            servers.eventually(lambda: stored()[0][0], seconds=600)
            yield
            print(f"Meanwhile {stored()[0][0] * 50:,} answers were stored.", file=sys.stderr)
            servers.eventually(lambda: stored() == [(10_000,)], seconds=600)
        print(
            lab.python(
                "import time; from humanstudy.responses import *\n"
                f"started = time.process_time(); Answers(Study.objects.get(pk={other}))[499_000:500_000]\n"
                "print(f'The last page of them takes {time.process_time() - started:.2f} s.')"
            ),
            file=sys.stderr,
        )

    @contextmanager
    def other_work(self, lab):
        """The local worker scores a grid, and a researcher exports a study of 1,000 people over and over."""
        model = repr(self.options.model) if self.options.model else f"english({str(self.folder / 'model')!r})"
        earlier = lab.python(
            "from tests.stock import *; from tests.tiny_models import english\n"
            "study = open_study('earlier', size=1000); add_finishers(study, 1000)\n"
            f"queue_grid({model}, items=500, seeds={1 if self.options.model else 20}); print(study.pk)"
        )
        progress = partial(lab.rows, "SELECT state, items_done FROM modelruns_run")
        servers.eventually(lambda: progress()[0][1], seconds=600)
        enough, exports, before = threading.Event(), [], progress()[0][1]

        def keep_exporting():
            with crowd.Researcher(lab.url) as researcher:
                researcher.sign_in()
                while not enough.is_set():
                    exports.append(len(researcher.export(earlier).read("responses.csv")))

        with ThreadPoolExecutor(1) as thread:
            exporting = thread.submit(keep_exporting)
            try:
                yield
                ((state, done),) = progress()
                assert state == "running", "the model run did not last as long as the crowd"
                print(f"Meanwhile {done - before} items were scored and {len(exports)} exports made.", file=sys.stderr)
            finally:
                enough.set()
            exporting.result()

    def conclude(self):
        print_load()
        for case, row in self.results.items():
            if case.startswith("crowd") and row.p95_ms >= TARGET_P95_MS:
                print(f"Missed: the {case} should see a 95th percentile under {TARGET_P95_MS} ms.")
        if "oTree, SQLite" in self.results:
            ratio = self.results["oTree, SQLite"].cpu_ms / self.results["iwlab, SQLite"].cpu_ms
            if ratio < TARGET_RATIO:
                print(f"Missed: the ratio should be at least {TARGET_RATIO}.")
            print(f"cpu_ratio={ratio:.2f}")
        elif not web_otree.APP.is_dir():
            print("oTree is skipped, so there is no cpu_ratio: its app is not in ../shared/peers/otree.")
        return any(row.errors for case, row in self.results.items() if not case.startswith("oTree"))


def print_load():
    print(f"\nLoad average over the last five minutes: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores.")


@contextmanager
def new_bench(options):
    """Print the table's header and yield a `Bench`. The user's own iwlab settings are kept from its servers."""
    for name in [name for name in os.environ if name.startswith(("IWLAB_", "DATABASE_URL", "CELERY_"))]:
        del os.environ[name]
    allow_open_files(options.people + 1000)
    print(f"| {COLUMNS} |\n|{' --- |' * (COLUMNS.count('|') + 1)}", flush=True)
    with tempfile.TemporaryDirectory(prefix="iwlab-bench-", ignore_cleanup_errors=True) as folder:
        yield Bench(Path(folder), options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"among {', '.join(PARTS)} (default: all)")
    parser.add_argument("--people", type=int, default=1000, help="in the crowd")
    parser.add_argument("--trials", type=int, default=50, help="for each of the crowd, when it is alone")
    parser.add_argument("--model", help="for the model run (default: a tiny one with random weights)")
    options = parser.parse_args()
    if set(options.parts) - set(PARTS):
        parser.error(f"choose parts among {', '.join(PARTS)}")
    with new_bench(options) as bench:
        for part in options.parts or PARTS:
            getattr(bench, part)()
    sys.exit(bench.conclude())


if __name__ == "__main__":
    main()

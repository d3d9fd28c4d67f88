"""Revisions, against a hub on loopback."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests import texts, tiny_models


@pytest.fixture
def hub(tmp_path):
    """`lab/m` has two checkpoints. `lab/gated` is gated, and the weights of `lab/slow` never come."""
    folders = {name: tiny_models.english(tmp_path / name, seed) for seed, name in enumerate(["step512", "step1000"])}
    commits, over = {hashlib.sha1(name.encode()).hexdigest(): name for name in folders}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found = re.match(r"(?:/api/models)?/lab/(\w+)/(revision|tree|resolve)/(\w+)/?([\w.]*)", self.path)
            if not found or found[1] not in ("m", "gated", "slow"):
                return self.reply(404, b"{}", **{"X-Error-Code": "RepoNotFound"})
            model, kind, revision, file = found.groups()
            if (name := commits.get(revision, revision)) not in folders:
                return self.reply(404, b"{}", **{"X-Error-Code": "RevisionNotFound"})
            commit, held = hashlib.sha1(name.encode()).hexdigest(), sorted(folders[name].iterdir())
            if kind == "revision":
                about = {"id": f"lab/{model}", "sha": commit, "siblings": [{"rfilename": one.name} for one in held]}
                return self.reply(200, json.dumps(about).encode())
            if kind == "tree":
                rows = [
                    {"type": "file", "path": f.name, "size": f.stat().st_size, "oid": oid(f.read_bytes())} for f in held
                ]
                return self.reply(200, json.dumps(rows).encode())
            if model == "gated":
                return self.reply(403, b"{}", **{"X-Error-Code": "GatedRepo"})
            if model == "slow" and file.endswith("safetensors") and self.command == "GET":
                return over.wait()
            content = (folders[name] / file).read_bytes()
            return self.reply(200, content, **{"X-Repo-Commit": commit, "ETag": f'"{oid(content)}"'})

        def do_HEAD(self):
            self.do_GET()

        def reply(self, status, body, **headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        def log_message(self, *arguments):
            pass

    def oid(content):
        return hashlib.sha1(content).hexdigest()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "home")}
        over.set()
        server.shutdown()


@pytest.fixture
def lab(hub, new_lab, tmp_path):
    """An installation that uses the hub, with a small grid named `s`."""
    lab = new_lab(HF_HUB_DOWNLOAD_TIMEOUT="1", **hub)
    lab.run("import_corpus", "c", texts.write_jsonl(tmp_path / "a.jsonl", texts.made_up("en", 4)), "--language=en")
    design = ["--preset=exp1", "--items=3", "--distances=2,5", "--windows=1-3", "--span=20"]
    lab.run("make_stimuli", "s", "--corpus=c", *design)
    return lab


def cached_files(home):
    """The content of each file in the cache's snapshots, and the names of the blobs that hold them."""
    snapshots = {file: file.read_bytes() for file in home.glob("hub/*/snapshots/*/*")}
    return snapshots, {blob.name for blob in home.glob("hub/*/blobs/*")}


def test_freeing_the_disk_deletes_only_what_the_run_downloaded(lab, tmp_path):
    lab.python("""
from huggingface_hub import snapshot_download
from pathlib import Path
whole = snapshot_download("lab/m", revision="step512")
Path(whole, "notes.txt").write_text("Mine")
snapshot_download("lab/m", revision="step1000", allow_patterns="config.json")
""")
    before = cached_files(tmp_path / "home")
    lab.run("run_model", "s", "--model=lab/m@step512", "--model=lab/m@step1000", "--seeds=1", "--free-disk", "--wait")
    assert cached_files(tmp_path / "home") == before


def test_a_download_is_freed_by_a_later_process_unless_another_run_kept_it(lab, tmp_path):
    lab.python("""
from modelruns import runs
from modelruns.workers import waiting
from modelruns.workers.lifecycle import ThisWorker
stimuli = StimulusSet.objects.get()
for model in ("lab/m@step512", "lab/m@step1000"):
    with ThisWorker() as worker:
        worker.take_turn(runs.start_run(SHELL, stimuli, model, frees_disk=True, seeds=1))
waiting.wait(runs.start_run(SHELL, stimuli, "lab/m@step512", seeds=2))
""")
    assert len(list((tmp_path / "home").rglob("*.safetensors"))) == 2
    lab.run("run_model", "s", "--model=lab/m@step512", "--model=lab/m@step1000", "--seeds=1", "--free-disk", "--wait")
    (kept,) = (tmp_path / "home").rglob("*.safetensors")
    assert kept.read_bytes() == (tmp_path / "step512" / "model.safetensors").read_bytes()


def test_checkpoints_are_one_launch_that_frees_its_disk_and_ends_in_numeric_order(lab, tmp_path):
    lab.run("run_model", "s", "--model=lab/m@step1000", "--model=lab/m@step512", "--seeds=1", "--free-disk", "--wait")
    assert not list((tmp_path / "home").rglob("*.safetensors"))
    told = lab.python("""
from analysis import runs
from analysis.figures.models import figures
from iwproject.errors import Refusal
from modelruns.science.checkpoints import locate
tables = runs.compute(runs.finished([1, 2]))
print([point.x for f in figures(tables) if f.name == "effect-by-revision" for point in f.points][::3])
steps = [row["value"] for row in tables["effects"] if (row["statistic"], row["condition"]) == ("step", "random")]
print(steps[0] != steps[1], abs(tables["model_pairs"][-1]["value"] - steps[1] + steps[0]) < 1e-9)
for model in ("lab/m@step7", "lab/none", "lab/gated@step512", "lab/slow@step512"):
    try:
        locate(model).fetch_weights()
    except Refusal as refusal:
        print(refusal)
""")
    for sentence in (
        "['step512', 'step1000']",
        "True True",
        "no revision step7",
        "no model lab/none",
        "is gated",
        "could not be downloaded",
    ):
        assert sentence in told

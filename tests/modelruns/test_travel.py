"""A run's way to a machine without site or network, and back."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from analysis.notebook import measure
from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns import away, results, runs, shards, waiting
from modelruns.models import Run
from modelruns.science import devices, files
from stimuli.science.articles import Article, Filters
from tests import servers
from tests.dashboard import command, follow_job

pytestmark = pytest.mark.django_db(transaction=True)
KILLED = """
import os, sys
from modelruns import away
from modelruns.science import files
save, away.SAVE_SECONDS = files.save, 0
files.save = lambda *arguments: (save(*arguments), os.kill(os.getpid(), 9))
away.score(sys.argv[1:])
"""


def without_network(*arguments):
    """In a network namespace of its own, where this machine allows one."""
    alone = ["unshare", "--map-root-user", "--net"]
    is_allowed = shutil.which("unshare") and not subprocess.run([*alone, "true"], capture_output=True).returncode
    environment = os.environ | {"IWLAB_DATA_DIR": os.devnull, "HF_HUB_OFFLINE": "1"}
    return subprocess.run([*alone * bool(is_allowed), sys.executable, *arguments], env=environment, cwd=servers.ROOT)


def locally(stimuli, model, **options):
    waiting.wait(run := runs.start_run(SHELL, stimuli, model, **options))
    found = results.scores(run), run.provenance()["prompt_digest"]
    runs.delete_run(SHELL, run)
    return found


@pytest.mark.parametrize("kind", ["grid", "people"])
def test_parts_that_were_killed_and_imported_give_a_local_runs_numbers(
    new_grid, new_stimuli, english, chinese, tmp_path, kind
):
    stimuli, model = (new_grid(5), english) if kind == "grid" else (new_stimuli("zh", items=5, span=24), chinese)
    local, digest = locally(stimuli, model)
    file, first, second = (tmp_path / name for name in ("run.iwrun", "first", "second"))
    command("pack_run", stimuli.name, "--model", model, "--out", file)
    assert not shards.free().exists()

    moved = ["--model", shutil.copytree(model, tmp_path / "moved")]
    assert without_network("-c", KILLED, file, "--out", first, "--part", "2/2", *moved).returncode == -9
    assert "Missing: 1–2, 4–5." in command("import_scores", first)
    assert without_network("-m", "iwproject", "score", file, "--out", first, "--part", "2/2").returncode == 0
    away.score([str(file), "--out", str(second)])
    for source in (first, first, shutil.make_archive(second, "zip", second)):
        told = command("import_scores", source)

    run = Run.objects.get()
    assert ("is complete" in told, run.items_done, run.provenance()["prompt_digest"]) == (True, 5, digest)
    np.testing.assert_array_equal((imported := results.scores(run)).deficits, local.deficits)
    assert imported.predictions.keys() == local.predictions.keys()
    for prompt, said in local.predictions.items():
        np.testing.assert_array_equal(imported.predictions[prompt].weights, said.weights)


def test_scores_of_other_prompts_weights_or_precision_are_refused(new_grid, english, tmp_path):
    command("pack_run", new_grid().name, "--model", english, "--out", file := tmp_path / "run.iwrun")
    for part in ("1/3", "2/3"):
        away.score([str(file), "--out", str(tmp_path / "scores"), "--part", part])
    first, second = sorted((tmp_path / "scores").glob("*.iwscores"))
    command("import_scores", first)
    part = files.read_part(second, "")
    for change, message in [
        ({"request": replace(part.request, stimuli="other")}, "other prompts"),
        ({"first": 3}, "other prompts"),
        ({"settled": replace(part.settled, revision="other")}, "other weights"),
        ({"settled": replace(part.settled, precision="float16")}, "in float16"),
        ({"scores": [replace(part.scores[0], deficits=np.array([object()]))]}, "is damaged"),
    ]:
        second.write_bytes(files.part_file(replace(part, **change)))
        with pytest.raises(Refusal, match=message):
            command("import_scores", second)
    assert Run.objects.get().items_done == 1


def test_a_run_goes_through_the_colab_notebook_by_clicking(new_grid, english, admin_client, tmp_path, monkeypatch):
    page = runs.start_run(SHELL, new_grid(), english).get_absolute_url()
    (tmp_path / "run.iwrun").write_bytes(admin_client.post(page, {"pack": ""}).getvalue())
    downloads = []
    colab = SimpleNamespace(files=SimpleNamespace(upload=lambda: {"run.iwrun": b""}, download=downloads.append))
    monkeypatch.setitem(sys.modules, "google", SimpleNamespace(colab=colab))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.chdir(tmp_path)
    cells = json.loads((servers.ROOT / "deploy/colab.ipynb").read_text())["cells"]
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), {})
    with (tmp_path / downloads[0]).open("rb") as file:
        assert "is complete" in follow_job(admin_client, page, {"scores": file}).text


def test_a_loaded_model_is_measured_as_it_is_and_its_scores_imported(new_grid, english, tmp_path):
    stimuli = new_grid()
    network, tokenizer = AutoModelForCausalLM.from_pretrained(english), AutoTokenizer.from_pretrained(english)
    before = repr(network), network.config._attn_implementation, [w.stride() for w in network.parameters()]
    texts = [Article(**row) for row in stimuli.corpus.articles.values("text", "domain")]
    design = {name: getattr(stimuli.design, name) for name in ("items", "distances", "windows", "span")}
    asked = {"language": "en", "seeds": 2, "filters": Filters(min_length=0), "tokenizer": tokenizer} | design
    measure(texts, network, name="mine", **asked).save(tmp_path / "mine.iwscores")
    assert before == (repr(network), network.config._attn_implementation, [w.stride() for w in network.parameters()])

    command("import_scores", tmp_path / "mine.iwscores")
    imported = results.scores(Run.objects.get(model="mine")).deficits
    local, _digest = locally(stimuli, english, seeds=2, precision="float32")
    np.testing.assert_allclose(imported, local.deficits, atol=1e-5)
    network.transformer.h[0].attn.register_forward_hook(lambda module, inputs, output: (output[0] * 0, *output[1:]))
    assert np.abs(measure(texts, network, **asked).scored.values - imported).max() > 1e-3
    for wrong in ({"tokenizer": None}, {"windowz": 3}, {"items": "many"}, {"precision": "int3"}):
        with pytest.raises(Refusal):
            measure(texts, network, **asked | wrong)


def test_a_host_that_cannot_use_its_gpu_says_so(monkeypatch):
    monkeypatch.setattr(devices, "_cards", lambda: ["Tesla V100 with driver 535"])
    monkeypatch.setattr(devices.torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with pytest.raises(Refusal, match=r"Tesla V100.*install a"):
        devices.check_usable()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    devices.check_usable()


def test_the_check_of_a_device_needs_none_of_the_sites_packages():
    script = """
import runpy, sys
sys.modules.update(dict.fromkeys("django celery jieba HanTa matplotlib openpyxl kernels bitsandbytes".split()))
sys.argv[1:] = ["--tiny"]
runpy.run_module("modelruns.science.check_gpu", run_name="__main__")
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=servers.ROOT, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.count("the paper's procedure")) == (0, 2), ran.stdout + ran.stderr

"""Devices that the tests' machine lacks, stood in for on its CPU."""

import os
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from iwproject.actions import SHELL
from iwproject.errors import Refusal
from modelruns import results, runs
from modelruns.models import Run
from modelruns.science import check_texts, devices, sampling, trees
from modelruns.science.first_words import FirstWords
from modelruns.science.given_texts import GivenTexts
from modelruns.science.loading import TRIAL, load
from modelruns.science.replies import Task
from modelruns.science.searches import follow
from modelruns.science.writing import Writer
from modelruns.workers import hosts, waiting
from stimuli.languages import LANGUAGES
from tests.modelruns.reference import Reference
from tests.servers import ROOT

GIB = 2**30


def tensors_in(value):
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, list | tuple):
        return [tensor for part in value for tensor in tensors_in(part)]
    return []


class LikeMps(TorchFunctionMode):
    """Refuses float64 and NumPy for tensors that would be on an Apple GPU.

    Those are the weights, whatever is given a `torch.device`, and all that is computed from them until `.cpu()`.
    """

    def __init__(self):
        super().__init__()
        self.on_device = WeakIdKeyDictionary()

    def would_be_on_device(self, value):
        if isinstance(value, torch.device):
            return True
        return any(isinstance(one, torch.nn.Parameter) or one in self.on_device for one in tensors_in(value))

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        if function is torch.Tensor.cpu:
            return result.clone()
        if not any(self.would_be_on_device(value) for value in (*args, *kwargs.values())):
            return result
        if function in (torch.Tensor.numpy, torch.Tensor.__array__):
            raise TypeError("can't convert mps:0 device type tensor to numpy")
        for tensor in tensors_in(result):
            if tensor.dtype == torch.float64:
                raise TypeError("the MPS framework doesn't support float64")
            self.on_device[tensor] = True
        return result


def finished(stimuli, model, **options):
    run = runs.start_run(SHELL, stimuli, model, **options)
    waiting.wait(run)
    return run


def test_the_stand_in_for_mps_refuses_float64_until_a_tensor_is_on_the_cpu():
    with LikeMps():
        doubled = torch.nn.Parameter(torch.ones(2)).detach() * 2
        with pytest.raises(TypeError, match="float64"):
            doubled.double()
        with pytest.raises(TypeError, match="numpy"):
            doubled.numpy()
        assert doubled.cpu().double().numpy().tolist() == [2, 2]


@pytest.mark.parametrize("untrained", [False, True])
@pytest.mark.parametrize("quick", [[], ["float16"]])
def test_a_grid_is_scored_without_what_mps_lacks(new_grid, english, monkeypatch, quick, untrained):
    monkeypatch.setattr(devices, "quick_precisions", lambda: quick)
    stimuli = new_grid()
    exact = finished(stimuli, english, seeds=1, precision="float32", untrained=untrained)
    expected = results.scores(exact).deficits
    exact.delete()
    with LikeMps():
        run = finished(stimuli, english, seeds=1, untrained=untrained)
    assert run.precision == (quick or ["float32"])[0]
    assert {shard.facts["path"] for shard in run.shards.all()} == {"fast"}
    np.testing.assert_allclose(results.scores(run).deficits, expected, atol=2e-3 if quick else 0, rtol=0)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_set_for_people_is_scored_without_what_mps_lacks(new_stimuli, english, chinese, language):
    stimuli = new_stimuli(language, items=2)
    folder = english if language == "en" else chinese
    with LikeMps():
        run = finished(stimuli, folder, precision="float32", samples=5)
    assert (run.state, run.items_done) == ("done", 2)


class CountingCopies(LikeMps):
    """Notes the size of every tensor that would be copied from the GPU."""

    def __init__(self):
        super().__init__()
        self.copied = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function in (torch.Tensor.cpu, torch.Tensor.tolist) and self.would_be_on_device(args[0]):
            self.copied.append(args[0].numel())
        return super().__torch_function__(function, types, args, kwargs)


@pytest.mark.parametrize("path", ["fast", "cache"])
def test_no_distribution_leaves_the_device_for_words_given_texts_or_continuations(english, path):
    model, language, text = load(english, precision="float32"), LANGUAGES["en"], "The old farmer carried a"
    model.is_fast, model.has_cache = path == "fast", True
    given = GivenTexts(model, language)
    with CountingCopies() as mode:
        follow(model, model.encode([text]), [FirstWords(model, language).search(20, text)])
        Writer(given).replies([text], Task((0,), (("normal", None),), 1, 2), 5)
        next(given.shares([(text, ["basket", "the"])]))
    assert 0 < max(mode.copied) < model.vocabulary.rows / 4


@pytest.mark.parametrize("check", [check_texts.given_texts, check_texts.continuations])
def test_the_check_of_texts_notices_a_device_that_attends_wrongly(english, monkeypatch, check):
    model, network = load(english, precision="float32"), Reference(english).network
    prompts = ["the old farmer carried a", "the old teacher"]
    assert check(model, network, prompts)[1] < 1e-4
    mix = trees._mix
    monkeypatch.setattr(trees, "_mix", lambda q, k, v, mask, scale: mix(q, k, v, torch.ones_like(mask), scale))
    assert check(model, network, prompts)[1] > 0.1


def test_the_check_of_continuations_notices_wrong_draws(english, monkeypatch):
    draw = sampling.draw
    monkeypatch.setattr(sampling, "draw", lambda distributions, rows, numbers: draw(distributions, rows, numbers / 2))
    assert check_texts.continuations(load(english, precision="float32"), Reference(english).network, ["a"])[1] > 0.1


@pytest.mark.parametrize("gpu", ["cuda", "mps"])
def test_a_setting_chooses_the_cpu_over_a_gpu(monkeypatch, gpu):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu == "cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: gpu == "mps")
    monkeypatch.setenv("IWLAB_DEVICE", "auto")
    assert devices.kind() == gpu
    monkeypatch.setenv("IWLAB_DEVICE", "cpu")
    assert (devices.kind(), list(devices.room())) == ("cpu", ["cpu"])


def test_a_worker_refuses_a_mistyped_device(monkeypatch):
    monkeypatch.setenv("IWLAB_DEVICE", "{gpu}")
    with pytest.raises(Refusal) as refusal:
        hosts.gpus()
    assert str(refusal.value) == "IWLAB_DEVICE is {gpu}; set it to auto or cpu."


@pytest.mark.parametrize(("variable", "value"), [("IWLAB_DEVICE", "cpu"), ("CUDA_VISIBLE_DEVICES", "")])
def test_a_run_fails_beside_a_gpu_that_torch_cannot_use_until_the_cpu_is_chosen(
    new_grid, english, monkeypatch, variable, value
):
    monkeypatch.setattr(devices, "_cards", lambda: ["Tesla V100 with driver 535"])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.delenv("IWLAB_DEVICE", raising=False)
    stimuli = new_grid(items=1)
    with pytest.raises(Refusal, match=r"Tesla V100.*install a.*IWLAB_DEVICE=cpu") as refusal:
        finished(stimuli, english, seeds=1)
    run = Run.objects.get()
    assert (run.state, run.items_done, run.refusal_text) == ("failed", 0, str(refusal.value))

    monkeypatch.setenv(variable, value)
    assert finished(stimuli, english, seeds=1).state == "done"


@pytest.mark.parametrize("unit", ["iwlab.service", "iwlab-worker.service"])
def test_each_service_that_scores_loads_the_nvidia_module_first(unit):
    assert "\nExecStartPre=-+/usr/bin/nvidia-modprobe --unified-memory" in (ROOT / "deploy" / unit).read_text()


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_float32_is_not_rounded_to_tf32_and_the_callers_setting_is_kept(english, precision):
    def settings():
        backends = torch.backends
        operations = (backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul)
        return torch.get_float32_matmul_precision(), *(operation.fp32_precision for operation in operations)

    seen = set()
    # TORCH_ALLOW_TF32_CUBLAS_OVERRIDE=1 starts torch in this state.
    torch.set_float32_matmul_precision("high")
    try:
        before = settings()
        with torch.nn.modules.module.register_module_forward_pre_hook(lambda *_: seen.add(settings())):
            model = load(english, precision=precision)
            model.predict(model.encode(TRIAL))
        assert seen == {("highest", "ieee", "ieee", "ieee")}
        assert settings() == before
    finally:
        torch.set_float32_matmul_precision("highest")


def test_scoring_never_writes_to_the_environment_and_loading_never_empties_it(english, monkeypatch):
    written = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "putenv", lambda name, value: written.append(os.fsdecode(name)))
        patch.setattr(os, "unsetenv", lambda name: written.append(os.fsdecode(name)))
        model = load(english, precision="float32")
        while_loading = set(written)
        written.clear()
        model.predict(model.encode(TRIAL))
    assert "PATH" not in while_loading
    assert "USE_HUB_KERNELS" in while_loading
    assert written == []


def version_2(limit, used=0, cached=0):
    statistics = f"anon {used - cached}\nactive_file {cached // 2}\ninactive_file {cached // 2}\n"
    return {"memory.max": limit, "memory.current": used, "memory.stat": statistics}


def version_1(limit, used=0, cached=0):
    statistics = f"active_file 0\ntotal_active_file {cached // 2}\ntotal_inactive_file {cached // 2}\n"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used, "memory.stat": statistics}


@pytest.mark.parametrize(
    ("membership", "groups", "free_gib"),
    [
        pytest.param(None, {}, 100, id="no cgroups"),
        pytest.param("0::/job/step", {"job/step": version_2("max")}, 100, id="no limit"),
        pytest.param("0::/", {"": version_2(200 * GIB)}, 100, id="a limit above the host's memory"),
        pytest.param("0::/", {"": version_2(8 * GIB, 9 * GIB)}, 0, id="over the limit"),
        pytest.param(
            "0::/job/step",
            {"job": version_2(8 * GIB, 5 * GIB, cached=4 * GIB), "job/step": version_2("max", GIB)},
            7,
            id="the job's limit holds for its step, and cached files give way",
        ),
        pytest.param(
            "5:cpu:/other\n4:memory:/job\n0::/",
            {"memory": version_1(2**63 - 4096), "memory/job": version_1(4 * GIB, 3 * GIB, cached=2 * GIB)},
            3,
            id="version 1",
        ),
        pytest.param("4:memory:/docker/abc", {"memory": version_1(2 * GIB)}, 2, id="a container sees only its group"),
    ],
)
def test_the_room_for_weights_is_within_the_cgroups_limit(tmp_path, monkeypatch, membership, groups, free_gib):
    if membership:
        (tmp_path / "membership").write_text(membership + "\n")
    for group, files in groups.items():
        folder = tmp_path / "cgroup" / group
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_text(str(content).rstrip() + "\n")
    monkeypatch.setattr(devices, "CGROUP_MEMBERSHIP", tmp_path / "membership", raising=False)
    monkeypatch.setattr(devices, "CGROUP_ROOT", tmp_path / "cgroup", raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GIB))
    assert devices.room() == {"cpu": int(free_gib * GIB * 0.85)}


@pytest.mark.parametrize(
    ("offers", "expected"), [({}, "float32"), ({"avx512_bf16": True}, "bfloat16"), ({"amx_bf16": True}, "bfloat16")]
)
def test_a_run_in_auto_takes_and_states_what_the_processor_offers(new_grid, english, monkeypatch, offers, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: offers, raising=False)
    stimuli = new_grid()
    named = finished(stimuli, english, seeds=1, precision=expected)
    deficits = results.scores(named).deficits
    named.delete()
    run = finished(stimuli, english, seeds=1)
    assert (run.asked_precision, run.precision) == ("auto", expected)
    assert np.array_equal(results.scores(run).deficits, deficits)


@pytest.mark.parametrize(
    ("capability", "expected"), [((6, 0), []), ((7, 5), ["float16"]), ((8, 0), ["bfloat16", "float16"])]
)
def test_auto_tries_what_the_card_does_quickly(monkeypatch, capability, expected):
    monkeypatch.setattr(devices, "kind", lambda: "cuda")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert devices.quick_precisions() == expected

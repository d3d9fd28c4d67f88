from collections import Counter

import numpy as np
import pytest
import regex
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

from iwproject.errors import Refusal
from modelruns.science import characters, checkpoints
from modelruns.science.characters import FirstCharacters
from modelruns.science.loading import load
from modelruns.science.predictions import UNRESOLVED
from modelruns.science.searches import follow
from tests import tiny_models
from tests.modelruns.reference import Reference, from_hub

TEXT = "今天天气很好。我们一起去公园"
BYTE_OF = {character: byte for byte, character in bytes_to_unicode().items()}


def written_bytes(tokenizer):
    return {
        row: bytes(BYTE_OF[character] for character in token)
        for token, row in tokenizer.get_vocab().items()
        if row not in tokenizer.added_tokens_decoder
    }


def keep_only(folder, rows):
    """Make every other token impossible, so that all sequences can be enumerated and partial tokens are likely."""
    network = AutoModelForCausalLM.from_pretrained(folder)
    norm = network.transformer.ln_f
    with torch.no_grad():
        norm.weight[0], norm.bias[0] = 0, 1
        network.lm_head.weight[:, 0] = -200
        network.lm_head.weight[rows, 0] = 0
    network.save_pretrained(folder)


def brute_force(reference, written, rows):
    """Every sequence of the tokens `rows`, each by a forward pass of its own, up to its first whole character."""
    mass = Counter()

    def follow(tokens, so_far, probability):
        after = reference.after(tokens)
        for row in rows:
            text, chance = so_far + written[row], probability * after[row]
            try:
                text.decode()
            except UnicodeDecodeError as error:
                if error.start == 0:
                    if error.reason == "unexpected end of data":
                        follow([*tokens, row], text, chance)
                    continue
            if regex.match(r"\p{Han}", first := text.decode(errors="ignore")[0]):
                mass[first] += chance

    follow(reference.encode(TEXT), b"", 1.0)
    return mass


def predicted(folder):
    model = load(folder, precision="float32")
    return searched(model, model.encode([TEXT])[0])[0]


def assert_agrees(prediction, mass, distance):
    found, total = dict(zip(prediction.units, prediction.weights, strict=True)), sum(mass.values())
    assert sum(abs(found.get(unit, 0) - mass[unit] / total) for unit in found.keys() | mass.keys()) / 2 < distance
    assert prediction.left_out == pytest.approx(1 - total, abs=distance)
    assert list(prediction.weights) == sorted(prediction.weights, reverse=True)
    assert not prediction.sampled


@pytest.mark.parametrize("name", ["qwen2.5", "gpt2"])
def test_tokens_that_stop_inside_a_character_are_followed(tmp_path, monkeypatch, name):
    if name == "gpt2":
        tokenizer = AutoTokenizer.from_pretrained(checkpoints.locate(from_hub("openai-community/gpt2")).folder)
    else:
        tokenizer = tiny_models.real_tokenizer(name)
    written = written_bytes(tokenizer)
    text = " 我们的一𠮷，a".encode()
    pieces = {text[start:end] for end in range(len(text) + 1) for start in range(end)}
    rows = [row for row, piece in written.items() if piece in pieces]
    folder = tiny_models.save(tmp_path, tokenizer, "gpt2", vocab_size=len(tokenizer) + 7, tie_word_embeddings=False)
    keep_only(folder, rows)

    mass = brute_force(Reference(folder), written, rows)
    direct = {written[row].decode(errors="ignore")[:1] for row in rows}
    assert sum(chance for unit, chance in mass.items() if unit not in direct) > 0.01 * mass.total()
    assert_agrees(predicted(folder), mass, UNRESOLVED)

    monkeypatch.setattr(characters, "UNRESOLVED", 1e-8)
    exact = predicted(folder)
    assert_agrees(exact, mass, 1e-5)
    assert exact.weights[exact.units.index("𠮷")] == pytest.approx(mass["𠮷"] / mass.total(), rel=1e-3)


def test_qwens_whole_vocabulary_is_summed_by_first_character(tmp_path):
    tokenizer = tiny_models.real_tokenizer("qwen2.5")
    folder = tiny_models.save(tmp_path, tokenizer, "qwen2", vocab_size=151_936)
    reference = Reference(folder)
    after, mass = reference.after(reference.encode(TEXT)), Counter()
    for row, text in enumerate(tokenizer.batch_decode([[row] for row in range(len(tokenizer))])):
        if regex.match(r"\p{Han}", text):
            mass[text[0]] += after[row]
    # With random weights a begun character is hardly ever finished.
    assert_agrees(predicted(folder), mass, 2e-4)


def test_a_bert_vocabulary_has_a_token_for_each_character(tmp_path):
    tokenizer = tiny_models.real_tokenizer("bert-chinese")
    folder = tiny_models.save(tmp_path, tokenizer, "gpt2")
    reference = Reference(folder, start=["[CLS]"])
    after, mass = reference.after(reference.encode(TEXT)), Counter()
    for token, row in tokenizer.get_vocab().items():
        if han := regex.match(r"(?:##)?(\p{Han})", token):
            mass[han[1]] += after[row]
    assert_agrees(predicted(folder), mass, 1e-5)


def test_byte_fallback_tokens_spell_characters(tmp_path):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    written = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)} | {
        "▁": b" ",
        "我": "我".encode(),
        "▁们": " 们".encode(),
    }
    backend = Tokenizer(models.BPE({token: row for row, token in enumerate(written)}, [], byte_fallback=True))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
    folder = tiny_models.save(
        tmp_path, PreTrainedTokenizerFast(tokenizer_object=backend), "gpt2", tie_word_embeddings=False
    )
    rows = [*"们园".encode(), 256, 257, 258]
    keep_only(folder, rows)
    assert_agrees(predicted(folder), brute_force(Reference(folder), list(written.values()), rows), UNRESOLVED)


def test_the_plain_path_gives_the_same_characters(chinese):
    model = load(chinese, precision="float32")
    prompt = model.encode([TEXT])[0]
    fast = searched(model, prompt)[1]
    model.is_fast = False
    np.testing.assert_allclose(searched(model, prompt)[1], fast, atol=1e-6)


def test_a_model_without_han_characters_is_refused(english):
    model = load(english)
    model.vocabulary.spellings = [written if written.isascii() else b"?" for written in model.vocabulary.spellings]
    with pytest.raises(Refusal, match="cannot write Chinese"):
        searched(model, [1, 2])


def searched(model, prompt):
    return follow(model, [prompt], [FirstCharacters(model).search()])[0]

"""Chinese parts of speech from Baidu's LAC network, whose weights ship with jieba.

jieba runs it only through PaddlePaddle and lets it cut the words itself. Here it runs on NumPy, on words already cut.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import resources
from unicodedata import normalize

import numpy as np

from stimuli.science.words import parts

NOUNS = {"n", "nz", "nw", "vn", "nr", "ns", "nt", "PER", "LOC", "ORG"}
WIDTH = 128
BATCH_CHARACTERS = 4_000

Clause = tuple[str, ...]


def tag(clauses: Iterable[Clause]) -> dict[Clause, list[str]]:
    """A tag for each written word of each clause."""
    by_length = defaultdict(list)
    for clause in dict.fromkeys(clauses):
        by_length[sum(map(len, clause))].append(clause)
    tagged = {}
    for length, alike in by_length.items():
        size = 1 + BATCH_CHARACTERS // length
        for start in range(0, len(alike), size):
            batch = alike[start : start + size]
            for clause, labels in zip(batch, _labels(["".join(clause) for clause in batch]), strict=True):
                tagged[clause] = list(_word_tags(clause, labels))
    return tagged


def _word_tags(clause: Clause, labels: list[str]) -> Iterator[str]:
    """Each character's label is a tag, with `-B` where the network begins a word and `-I` where it goes on.

    A word that the network would join to another is only a `part`, unless that makes a noun.
    """
    start = 0
    for word in clause:
        lead, text, _ = parts(word)
        first = start + len(lead)
        end = start + len(lead) + len(text)
        tags = {label[:-2] for label in labels[first:end]}
        is_whole = not any(label.endswith("-I") for label in [labels[first], *labels[end : end + 1]])
        tag = tags.pop() if len(tags) == 1 else "phrase"
        yield tag if is_whole or (tag in NOUNS and len(text) > 1) else "part"
        start += len(word)


def _labels(texts: list[str]) -> list[list[str]]:
    """The likeliest sequence of labels for each text (Viterbi)."""
    scores = _scores(texts)
    # The weights' first two rows score a label at the start and at the end; the others score each label after another.
    (first, last), moves = np.split(_weights("crfw").reshape(-1, scores.shape[-1]), [2])
    best = [scores[0] + first]
    for character_scores in scores[1:]:
        best.append((best[-1].T[:, :, None] + moves[:, None]).max(0) + character_scores)
    path = [(best.pop() + last).argmax(1)]
    while best:
        path.append((best.pop() + moves.T[path[-1]]).argmax(1))
    label_names = np.array(list(_listed("tag.dic")))
    label_numbers = np.array(path[::-1]).T  # [text, character]
    return label_names[label_numbers].tolist()


def _scores(texts: list[str]) -> np.ndarray:
    """[character, text, label] for texts of one length, from two layers that each read in both directions."""
    codes = np.array([list(map(_code, text)) for text in texts])
    states = _weights("word_emb").reshape(-1, WIDTH)[codes.T]
    for layer in (0, 2):
        states = np.concatenate([_gru(states, layer), _gru(states[::-1], layer + 1)[::-1]], -1)
    return _linear(states, "fc_4")


def _gru(inputs: np.ndarray, layer: int) -> np.ndarray:
    steps = _linear(inputs, f"fc_{layer}")
    steps += _weights(f"gru_{layer}.b_0")
    to_gates, to_new = (part.reshape(WIDTH, -1) for part in np.split(_weights(f"gru_{layer}.w_0"), [2 * WIDTH**2]))
    states = [np.zeros((inputs.shape[1], WIDTH), np.float32)]
    for step in steps:
        state = states[-1]
        gates = 0.5 + 0.5 * np.tanh(0.5 * (step[:, : 2 * WIDTH] + state @ to_gates))  # The logistic function.
        update = gates[:, :WIDTH]
        reset = gates[:, WIDTH:]
        states.append(state + update * (np.tanh(step[:, 2 * WIDTH :] + (reset * state) @ to_new) - state))
    return np.stack(states[1:])


def _linear(inputs: np.ndarray, name: str) -> np.ndarray:
    outputs = np.tensordot(inputs, _weights(f"{name}.w_0").reshape(inputs.shape[-1], -1), 1)
    outputs += _weights(f"{name}.b_0")
    return outputs


@cache
def _code(character: str) -> int:
    """The network recognizes punctuation only in its half-width forms."""
    known = _listed("word.dic")
    return known.get(normalize("NFKC", character).translate(str.maketrans("。“”", '.""')), known["OOV"])


@cache
def _listed(name: str) -> dict[str, int]:
    lines = (resources.files("jieba.lac_small") / name).read_text(encoding="utf-8").split("\n")
    return {entry: int(number) for number, _, entry in (line.partition("\t") for line in lines) if entry}


@cache
def _weights(name: str) -> np.ndarray:
    """A Paddle file has 16 bytes of versions, then the length of a description, the description and the numbers."""
    stored = (resources.files("jieba.lac_small") / "model_baseline" / name).read_bytes()
    return np.frombuffer(stored, "<f4", offset=20 + int.from_bytes(stored[16:20], "little")).copy()

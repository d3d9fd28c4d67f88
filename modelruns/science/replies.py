"""Asking a model for whole continuations: what it is told, and which of its replies count as answers."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self

import regex

from stimuli.languages import LANGUAGES, Language
from stimuli.science import answers

# The model's whole distribution is sampled, whatever its own generation settings say.
SAMPLING = {"temperature": 1.0, "top_p": 1.0}
# The most replies that one request to a server asks for, so that little is lost if it fails after it was paid for.
MAX_CHOICES = 20

_THINKING = regex.compile(r"(?s)\A\s*<think>.*?(?:</think>|\Z)")
# Markdown, quotation marks and an ellipsis, with which chat models frame an answer.
_FRAME = ' \t*_`>"“”„«»「」…'
_UNTYPED = regex.compile(r"[\p{Cc}\N{REPLACEMENT CHARACTER}]")
_SENTENCE_END = regex.compile(r"""[.!?]+["'”’»)]*(?=\s)|[。！？]+[”’」』）]*""")
_REFUSAL = regex.compile(
    r"(?i)\bas an ai\b|\bi(?: a|['’])m (?:just )?an ai\b"
    r"|\bi(?: can(?:no|['’])t| won['’]t|(?: a|['’])m (?:not |un)able to) "
    r"(?:assist|comply|fulfil|help with (?:that|this))"
    r"|作为(?:一个)?(?:AI|人工智能)|我(?:无法|不能)(?:协助|满足|提供|回答)(?:这|该|此|你|您)"
    r"|\bals (?:eine )?ki\b|\bcomo (?:una )?ia\b"
)


@dataclass(frozen=True)
class Task:
    """What a study asks of people, as a model is asked it. `items` are numbers, and `cells` conditions with windows.

    Without `instructions` the model gets only the text, and goes on with it.
    """

    items: tuple[int, ...]
    cells: tuple[tuple[str, int | None], ...]
    shortest: int
    longest: int
    instructions: str = ""

    @property
    def prompts(self) -> int:
        return len(self.items) * len(self.cells)

    def messages(self, prompt: str) -> list[dict[str, str]]:
        """Some chat templates have no system role, so all is in one message."""
        return [{"role": "user", "content": f"{self.instructions}\n\n{prompt} …"}]

    def most_tokens(self, prompt: str) -> int:
        """Room for the longest answer and, since a chat model often repeats the text first, for that too."""
        repetition = len(prompt.encode()) // 3 if self.instructions else 0
        return 16 + 4 * self.longest + repetition

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"items": list(self.items), "cells": list(map(list, self.cells))}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        items = tuple(map(int, values["items"]))
        cells = tuple((condition, window) for condition, window in values["cells"])
        return cls(items, cells, int(values["shortest"]), int(values["longest"]), str(values["instructions"]))


class Finish(StrEnum):
    """Why a reply ended: it was complete, it ran out of tokens, or a server declined to give it."""

    STOP = "stop"
    LENGTH = "length"
    DECLINED = "declined"


class Reply(NamedTuple):
    """Exactly what the model wrote."""

    text: str
    finish: Finish


class Outcome(StrEnum):
    ANSWER = "answer"
    REFUSAL = "refusal"
    NO_CONTINUATION = "no continuation"


class Reading(NamedTuple):
    """`answer` is empty unless the outcome is an answer."""

    outcome: Outcome
    answer: str = ""


def read(reply: Reply, prompt: str, task: Task, language: str) -> Reading:
    """The answer in a reply. It must pass the checks that a person's answer has to."""
    rules = LANGUAGES[language]
    if reply.finish == Finish.DECLINED or (task.instructions and _REFUSAL.search(reply.text)):
        return Reading(Outcome.REFUSAL)
    answer = _from_chat(reply, prompt, task, rules) if task.instructions else _from_running_text(reply, task, rules)
    if answers.problem(answer, language, task.shortest, task.longest):
        return Reading(Outcome.NO_CONTINUATION)
    return Reading(Outcome.ANSWER, answer)


def is_complete(text: str, task: Task, language: Language) -> bool:
    """Whether running text holds a whole answer, so that nothing more has to be sampled."""
    return _answer_end(text.lstrip(), task, language) is not None


def _answer_end(text: str, task: Task, language: Language) -> int | None:
    """An answer ends with its line, with the first sentence that makes it long enough, or at the longest length.

    It also ends before anything that a person would not be allowed to type.
    """
    barriers = [_UNTYPED] if answers.allows_sentences(task.longest) else [_UNTYPED, language.foreign_in_answer]
    ends = [found.start() for barrier in barriers if (found := barrier.search(text))]
    counted = list(language.counted_in_answer.finditer(text))
    if len(counted) > task.longest:
        ends.append(counted[task.longest - 1].end())
    if len(counted) >= task.shortest:
        sentence_end = _SENTENCE_END.search(text, counted[task.shortest - 1].start())
        if sentence_end:
            ends.append(sentence_end.end())
    return min(ends, default=None)


def _from_running_text(reply: Reply, task: Task, language: Language) -> str:
    text = reply.text.lstrip()
    end = _answer_end(text, task, language)
    if end is None and reply.finish == Finish.LENGTH:
        # Its last word may be cut short.
        end = max((word.start() for word in language.counted_in_answer.finditer(text)), default=0)
    return text[:end].strip()


def _from_chat(reply: Reply, prompt: str, task: Task, language: Language) -> str:
    """What follows a repetition of the text is running text. Any other reply is taken whole, like a person's."""
    text = _THINKING.sub("", reply.text).strip()
    repeated = _repetition(prompt, language).search(text)
    if repeated:
        rest = text[repeated.end() :].replace("*", "").lstrip(_FRAME + ".")
        return _from_running_text(Reply(rest, reply.finish), task, language).rstrip(_FRAME)
    if reply.finish == Finish.LENGTH or "\n" in text or text.endswith((":", "：")):
        return ""
    return text.replace("*", "").lstrip(_FRAME + ".").rstrip(_FRAME)


@lru_cache(maxsize=16)
def _repetition(prompt: str, language: Language) -> regex.Pattern:
    """The text's last sentence, whatever its capitals and spacing. One word alone is no repetition."""
    text = prompt.rstrip()
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    long_enough = [start for start in starts if len(language.counted_in_answer.findall(text[start:])) > 1]
    words = text[max(long_enough, default=0) :].split()
    ending = r"(?!\w)" if language.joiner_after(prompt) else ""
    return regex.compile(r"(?i)" + r"\s+".join(map(regex.escape, words)) + ending)

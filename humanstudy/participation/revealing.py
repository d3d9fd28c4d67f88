"""Showing the true word of a passage once the guess at it is stored."""

from typing import NamedTuple

from humanstudy.models import Trial

# How much of a finished passage is shown again with its last word.
ENDING_CHARACTERS = 60


class Revealed(NamedTuple):
    """The true `word` between the text `before` and `after` it.

    They make up the next trial's text or, if the word `ends_passage`, the end of the finished passage.
    """

    guess: str
    before: str
    word: str
    after: str
    ends_passage: bool


def word_before(participant_id: int, step: int, joiner: str) -> Revealed | None:
    """The word that was guessed in the trial before `step`, if that trial had one and is answered."""
    trials = Trial.objects.filter(participant=participant_id, step__in=[step - 1, step])
    by_step = {trial.step: trial for trial in trials.select_related("prompt__item").defer("prompt__item__words")}
    guessed, following = by_step.get(step - 1), by_step.get(step)
    if guessed is None or not guessed.answer or guessed.kind == Trial.Kind.CHECK:
        return None
    word = guessed.prompt.item.next_word if guessed.prompt else guessed.expected
    if following and _passage(following) == _passage(guessed):
        before, found, after = _text(following).rpartition(word)
        return Revealed(guessed.answer, before, found, after, ends_passage=False)
    return Revealed(guessed.answer, _ending(_text(guessed), joiner) + joiner, word, "", ends_passage=True)


def _passage(trial: Trial) -> tuple[str, int | None]:
    return trial.kind, trial.prompt.item.passage if trial.prompt else None


def _text(trial: Trial) -> str:
    return trial.prompt.text if trial.prompt else trial.text


def _ending(text: str, joiner: str) -> str:
    if len(text) <= ENDING_CHARACTERS:
        return text
    ending = text[-ENDING_CHARACTERS:]
    if joiner:
        ending = ending.split(joiner, 1)[-1]
    return f"…{joiner}{ending}"

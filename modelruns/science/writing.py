"""Whole continuations, sampled at temperature 1 from a model's whole distribution."""

import codecs
from collections.abc import Sequence
from functools import cached_property

from iwproject.errors import Refusal
from modelruns.science import sampling
from modelruns.science.given_texts import GivenTexts
from modelruns.science.replies import Finish, Reply, Task, is_complete
from modelruns.science.searches import Search, follow
from modelruns.science.trees import Ending
from modelruns.science.vocabulary import STOP

# The samples of one prompt that are written side by side. All their tokens lie under one attention mask.
AT_ONCE = 32


class Writer:
    def __init__(self, given: GivenTexts) -> None:
        self.given = given
        self.model = given.model
        self.language = given.language
        self.vocabulary = given.model.vocabulary

    def replies(self, prompts: Sequence[str], task: Task, samples: int) -> list[list[Reply]]:
        """`samples` replies to each prompt. The random numbers come from the prompt's text."""
        tokens = [self._tokens(prompt, task) for prompt in prompts]
        return follow(self.model, tokens, [self._search(prompt, task, samples) for prompt in prompts])

    def _tokens(self, prompt: str, task: Task) -> list[int]:
        if task.instructions:
            tokens = self.vocabulary.chat(task.messages(prompt))
        else:
            tokens = self.vocabulary.encode([prompt])[0]
        self.model.check_length(len(tokens) + task.most_tokens(prompt))
        return tokens

    def _search(self, prompt: str, task: Task, samples: int) -> Search[list[Reply]]:
        """In running text, a first token that cannot start an answer is never drawn, which equals trying again."""
        first = (yield [()])[0].clone()
        if not task.instructions:
            first *= self.given.valid_start(self.language.joiner_after(prompt)).weights.to(first.device)
        if not sampling.can_draw(first):
            raise Refusal("{model} hardly ever starts a word of this language.", model=self.model.name)
        replies: list[Reply] = []
        most_tokens = task.most_tokens(prompt)
        for start in range(0, samples, AT_ONCE):
            count = min(AT_ONCE, samples - start)
            numbers = sampling.uniform_numbers(count, most_tokens, prompt, start, "continuation")
            written = yield from sampling.sample(
                first, numbers, lambda tokens: self._reply(tokens, task).finish == Finish.STOP, AT_ONCE
            )
            replies += [self._reply(tokens, task) for tokens in written]
        return replies

    def _reply(self, tokens: Ending, task: Task) -> Reply:
        """The reply that these tokens make if no more follow."""
        spellings = [self.vocabulary.spellings[token] for token in tokens]
        written = b"".join(spelling for spelling in spellings if spelling != STOP)
        text = codecs.getincrementaldecoder("utf-8")("replace").decode(written)
        if spellings[-1] == STOP or tokens[-1] in self._end_tokens:
            return Reply(text, Finish.STOP)
        if not task.instructions and is_complete(text, task, self.language):
            return Reply(text, Finish.STOP)
        return Reply(text, Finish.LENGTH)

    @cached_property
    def _end_tokens(self) -> set[int]:
        """Those with which the checkpoint ends a turn, in case its tokenizer does not mark them as special."""
        ends = self.model.network.generation_config.eos_token_id
        return set(ends) if isinstance(ends, list) else {ends}

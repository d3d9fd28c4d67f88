"""The ways in which a model's tokens can write a given text."""

import codecs
from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import accumulate

import regex
import torch

from modelruns.science.chances import Listed, Mask, Way
from modelruns.science.trees import Ending
from modelruns.science.vocabulary import Vocabulary
from stimuli.languages import LANGUAGES
from stimuli.science.words import ALNUM

# Of the ways to split a text's beginning into tokens, the tokenizer's own and the shortest others are followed.
MAX_SPLITS = 8
# Whether these end a word depends on the token after them. Straight after a word they mostly join more to it.
_JOINING = ("-", "’")
_LETTER_OR_DIGIT = regex.compile(ALNUM)


class Speller:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.spellings = vocabulary.spellings
        self._starting_with = lru_cache(maxsize=10_000)(self._find_starting_with)

    def usual(self, text: str) -> Ending | None:
        """The tokenizer's own tokens for the text after other text. None if it does not know all of the characters."""
        # Some tokenizers put a space before a text that stands alone. None has a token that spans these joins.
        before = "a" if text.startswith(" ") else "a\n"
        anchor, whole = self.vocabulary.encode([before, before + text])
        tokens = tuple(whole[len(anchor) :])
        if not tokens or self.vocabulary.unknown in tokens:
            return None
        return tokens

    @cached_property
    def word_end(self) -> Mask:
        """The tokens that do not go on with the word before them: spaces, most punctuation, and the end of the text."""
        return Mask(torch.tensor([_ends_word(written) for written in self.spellings], dtype=torch.float32))

    def word(self, text: str) -> list[Way]:
        """In a language with spaces: the text's usual tokens, and then the end of its last word."""
        tokens = self.usual(text)
        if tokens is None:
            return []
        return [Way(tokens, self.word_end if ends_in_word(text) else None)]

    def beginning(self, text: str, not_followed_by: str = "") -> list[Way]:
        """Every split of the text into tokens, of which the last may go beyond it.

        Ways in which the text is followed by one of the characters `not_followed_by` are left out.
        """
        usual = self.usual(text)
        if usual is None:
            return []
        written = b"".join(self.spellings[token] for token in usual)
        unwanted = [character.encode() for character in not_followed_by]
        ways = []
        for length, splits in self._splits(written, usual).items():
            rest = written[length:]
            too_long = {token for more in unwanted for token in self._starting_with(rest + more)}
            if not rest:
                if unwanted:
                    then = Listed(sorted(too_long), is_excluded=True)
                    ways += [Way(tokens, then) for tokens in splits]
                continue
            finishing = [token for token in self._starting_with(rest) if token not in too_long]
            if unwanted:
                # What follows a token that writes exactly the rest is looked at in the split that ends with it.
                finishing = [token for token in finishing if self.spellings[token] != rest]
            if finishing:
                then = Listed(finishing)
                ways += [Way(tokens, then) for tokens in splits]
        return ways

    def _splits(self, written: bytes, usual: Ending) -> dict[int, list[Ending]]:
        """The tokens that write each beginning, by its length in bytes. A character is cut only as in `usual`."""
        usual_cuts = accumulate(len(self.spellings[token]) for token in usual)
        character_starts = (place for place, byte in enumerate(written) if not 0x80 <= byte < 0xC0)
        usual_tokens = {self.spellings[token]: token for token in usual}
        splits: dict[int, list[Ending]] = {0: [()]}
        for end in sorted({*usual_cuts, *character_starts} - {0}):
            found = []
            for start, before in splits.items():
                piece = written[start:end]
                token = usual_tokens.get(piece, self._by_spelling.get(piece))
                if token is not None:
                    found += [(*tokens, token) for tokens in before]
            found.sort(key=lambda tokens: (tokens != usual[: len(tokens)], len(tokens)))
            splits[end] = found[:MAX_SPLITS]
        return splits

    @cached_property
    def _by_spelling(self) -> dict[bytes, int]:
        """The first token with each spelling."""
        return {written: token for token, written in reversed(list(enumerate(self.spellings)))}

    @cached_property
    def _alphabetical(self) -> list[int]:
        return sorted(range(len(self.spellings)), key=self.spellings.__getitem__)

    def _find_starting_with(self, start: bytes) -> list[int]:
        # No UTF-8 text has the byte 0xff.
        first, last = (
            bisect_left(self._alphabetical, bound, key=self.spellings.__getitem__) for bound in (start, start + b"\xff")
        )
        return self._alphabetical[first:last]


def ends_in_word(text: str) -> bool:
    """Whether the text ends in a word, with no punctuation after it."""
    return bool(_LETTER_OR_DIGIT.match(text[-1:]))


def _ends_word(written: bytes) -> bool:
    """Whether a word is over if this token follows it. A token that is only a character's first bytes does not say so.

    Unicode's word boundaries are the same in every language that has spaces, so a Latin letter serves for all.
    """
    if written.startswith(b" "):
        return True
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(written)
    return text not in _JOINING and bool(text) and LANGUAGES["en"].first_word("a" + text) == "a"

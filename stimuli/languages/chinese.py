"""Chinese: words as jieba cuts them, and answers pooled by their first character."""

from collections.abc import Iterable, Sequence

import regex

from iwproject.errors import noop
from stimuli.languages import Language, chinese_grammar
from stimuli.science.words import Word

HAN = regex.compile(r"\p{Han}")


class Chinese(Language):
    name = "zh"
    label = noop("Chinese")
    locale = "zh-hans"
    currency = "CNY"
    place = 1
    joiner = ""
    wrap_width = 85
    code_page = "gb18030"
    other_script = regex.compile(r"(?V1)[\p{L}--\p{Han}--\p{Common}]")
    length_unit = "characters"
    too_short = noop("under {length:,} characters")
    target = regex.compile(r"\p{Han}+")
    conjunctions = ("而", "而且", "并", "并且", "和", "或", "或者", "但", "但是", "可是", "然而")
    has_capitals = False
    clear_comma_effect = True
    unit_name = "first character"
    is_sampled = False
    has_traditional_script = True
    foreign_in_answer = regex.compile(r"(?V1)[[\p{L}\p{N}]--\p{Han}]")
    counted_in_answer = HAN
    answer_length = "%s Chinese character", "%s Chinese characters"
    wrong_script = "Please use Chinese characters only, for numbers too: 二〇〇八年 for 2008年."
    wrong_start = "Please start with a Chinese character, not with a mark or a symbol."
    tags = staticmethod(chinese_grammar.tags)
    slots = staticmethod(chinese_grammar.slots)
    can_stand_in = staticmethod(chinese_grammar.can_stand_in)

    def tokens(self, line: str) -> Iterable[str]:
        return (token for token in chinese_grammar.jieba_tokenizer().cut(line) if not token.isspace())

    def length(self, text: str) -> int:
        return sum(map(len, text.split()))

    def line_start(self, line: str) -> str:
        return line[:2]

    def ends_sentence(self, words: Sequence[Word], index: int, stop: str) -> bool:
        """A half-width stop also occurs in lists and foreign names, so it counts only in a text without 。"""
        if stop[0] != ".":
            return True
        around = words[max(0, index - 200) : index + 200]
        return bool(HAN.match(words[index].text[-1])) and not any("。" in word.trail for word in around)

    def unit(self, answer: str) -> str | None:
        first = HAN.match(answer.lstrip())
        return first[0] if first else None

"""Texts for tests: made-up articles that are always there, and the real data where it is."""

import json
import os
import random
from pathlib import Path

import pytest

from stimuli.science.articles import Article

SHARED = Path(__file__).resolve().parents[2] / "shared"

VOCABULARY = {
    "en": "the a old young farmer teacher river garden house road found carried watched opened near under "
    "with quiet green small letter basket morning village window boat slowly often her his",
    "zh": "我们 他们 今天 明天 学校 老师 学生 公园 城市 河边 喜欢 看见 知道 觉得 准备 非常 已经 可以 "
    "美丽 安静 朋友 故事 时间 工作 问题 发现 开始 一起 外面 孩子",
}


def lacking(reason):
    """Skip the test, except in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def shared(path):
    """A file or folder of the real data."""
    if not (SHARED / path).exists():
        lacking(f"needs ../shared/{path}")
    return SHARED / path


def made_up(language, count, sentences=26):
    """Articles of random words, in sentences long enough for every distance."""
    rng = random.Random(language)
    words = VOCABULARY[language].split()

    def sentence():
        chosen = rng.choices(words, k=rng.randint(12, 24))
        return " ".join(chosen).capitalize() + ". " if language == "en" else "".join(chosen) + "。"

    return [
        Article(
            "".join(sentence() for _ in range(sentences)).strip(),
            f"Text {n}",
            ("wiki", "news", "books")[n % 3],
        )
        for n in range(count)
    ]


def write_jsonl(path, articles):
    rows = ({"title": a.title, "genre": a.domain, "text": a.text} for a in articles)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path

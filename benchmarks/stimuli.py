"""How long preparing stimuli takes for a corpus of the paper's size: `python -m benchmarks.stimuli CORPUS LANGUAGE`.

A smaller corpus is grown by joining the halves of different articles.
"""

import argparse
import time
from pathlib import Path

from stimuli import reading
from stimuli.science.articles import Article, Filters, select
from stimuli.science.design import PRESETS
from stimuli.science.drawing import draw

CASES = [("exp1", 1_875), ("exp1", 7_500), ("exp2-meaningless", 7_500)]


def grown(articles: list[Article], size: int) -> list[Article]:
    def joined(number: int) -> Article:
        turn, index = divmod(number, len(articles))
        a = articles[index]
        b = articles[(index + turn) % len(articles)]
        return Article(a.text[: len(a.text) // 2] + b.text[len(b.text) // 2 :], a.title, a.domain)

    return [joined(number) for number in range(size)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("language", choices=["en", "zh"])
    options = parser.parse_args()
    real, _ = select(reading.read(options.corpus), options.language, Filters())
    for preset, size in CASES:
        given = grown(real, size)
        started = time.process_time()
        articles, _ = select(given, options.language, Filters())
        items = draw(articles, options.language, PRESETS[preset]).items
        seconds = time.process_time() - started
        print(f"{preset:<18}{len(articles):>6,} articles{len(items):>8,} items{seconds:>6.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()

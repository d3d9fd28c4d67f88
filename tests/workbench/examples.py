"""The examples of docs/programming.md."""

import re

from tests.servers import ROOT


def example(number, model):
    """The source of one of them, with `model` in GPT-2's place."""
    manual = (ROOT / "docs" / "programming.md").read_text(encoding="utf-8")
    source = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[number]
    assert '"openai-community/gpt2"' in source
    return source.replace('"openai-community/gpt2"', repr(str(model)))

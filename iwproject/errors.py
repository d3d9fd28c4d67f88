"""The exception whose message is shown to users."""

from collections.abc import Callable


class Refusal(Exception):
    """One sentence that says what is wrong and what to do next.

    A command prints it and exits non-zero, the dashboard shows it, and a job records it. The sentence is a
    `str.format` template kept apart from its values, so that it can be translated where it is shown.
    """

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template)
        self.template = template
        self.values = values

    def __str__(self) -> str:
        return self.told(str)

    def told(self, translate: Callable[[str], str]) -> str:
        """The sentence in the reader's language, with its values filled in."""
        sentence = translate(self.template)
        return sentence.format(**self.values) if self.values else sentence


def noop(text: str) -> str:
    """Marks text that is translated where it is shown. Files stay in English."""
    return text

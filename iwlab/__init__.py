"""The Python API: score a language model on your texts, with no server, settings or database."""

from iwlab import _hidden_packages

# This must come before the imports below, which would otherwise run a user's file of the same name.
_hidden_packages.check()

from analysis.notebook import Measurement, measure  # noqa: E402
from analysis.surprisals import surprisal  # noqa: E402
from iwproject.errors import Refusal  # noqa: E402
from stimuli.reading import read  # noqa: E402
from stimuli.science.articles import Article, Filters  # noqa: E402
from stimuli.science.design import Design  # noqa: E402

__all__ = ["Article", "Design", "Filters", "Measurement", "Refusal", "measure", "read", "surprisal"]

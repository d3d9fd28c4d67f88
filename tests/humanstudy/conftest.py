import itertools

import pytest

from humanstudy.studies import create_study, open_study
from iwproject.actions import SHELL


@pytest.fixture
def new_study(new_stimuli):
    """Makes an open study of ten trials and ten slots, at 5.00 a person; keywords change its settings."""
    numbers, sets = itertools.count(1), {}

    def make(language="en", *, items=10, draft=False, **settings):
        if (language, items) not in sets:
            sets[language, items] = new_stimuli(language, items=items)
        study = create_study(
            SHELL, f"study {next(numbers)}", sets[language, items], **{"size": 10, "fee": 500} | settings
        )
        if not draft:
            open_study(SHELL, study)
        return study

    return make


@pytest.fixture
def study(new_study):
    return new_study()

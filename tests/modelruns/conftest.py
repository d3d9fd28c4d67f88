import uuid

import pytest
from django.utils import timezone

from modelruns.models import Worker
from tests import tiny_models


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    return tiny_models.english(tmp_path_factory.mktemp("english"))


@pytest.fixture(scope="session")
def chinese(tmp_path_factory):
    return tiny_models.chinese(tmp_path_factory.mktemp("chinese"))


@pytest.fixture
def new_grid(new_stimuli):
    def make(items=3, language="en", **changes):
        return new_stimuli(
            language, "exp1", **{"items": items, "distances": (2,), "windows": (1, 2, 3), "span": 24} | changes
        )

    return make


@pytest.fixture
def new_worker(db):
    """A worker on another host, which was seen just now."""
    return lambda: Worker.objects.create(
        id=uuid.uuid4(), host="gpu-host", pid=1, device="A card", seen_at=timezone.now()
    )

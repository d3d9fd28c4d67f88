import pytest

from tests import tiny_models


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    return tiny_models.english(tmp_path_factory.mktemp("english"))


@pytest.fixture(scope="session")
def chinese(tmp_path_factory):
    return tiny_models.chinese(tmp_path_factory.mktemp("chinese"))


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tiny models gain nothing from more, and threads that spin for a busy core lose much."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)

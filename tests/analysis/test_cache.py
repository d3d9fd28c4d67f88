from pathlib import Path

from analysis import cache
from stimuli.languages import english


def test_a_change_to_what_a_unit_is_makes_results_stale(monkeypatch):
    before, read = cache.digest(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda file: read(file) + b"#" * (str(file) == english.__file__))
    monkeypatch.setattr(cache, "_code", cache._code.__wrapped__)
    assert cache.digest() != before

import pytest


@pytest.fixture
def no_drawing(monkeypatch):
    """For tests of an export's tables: drawing takes most of its time."""
    monkeypatch.setattr("analysis.figures.files.render", lambda figure, formats, width=0: dict.fromkeys(formats, b""))

"""The figure of how human each model is."""

from analysis.figures import people

NAMES = {"human": "people", "tiny": "tiny"}


def test_the_ceiling_is_drawn_only_beside_a_model():
    rows = [{"source": source, "statistic": "agreement", "value": 0.5, "low": 0.4, "high": 0.6} for source in NAMES]
    assert len(people.agreement(rows, NAMES).points) == 2
    assert not people.agreement(rows[:1], NAMES).points

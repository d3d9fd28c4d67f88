import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from analysis.figures import files, models, screen
from analysis.figures.figure import Figure, Point
from analysis.science import boundary, findings, grid
from stimuli.science.design import Design
from tests.analysis.populations import find

DESIGN = Design(distances=tuple(range(1, 13)), windows=tuple(range(1, 13)), items=12)


def scored(run=1, jump=0.1, source="lab/model", **changes):
    """Items differ a lot from each other, and in the same way in every run. Distance 12 has none, 11 has three."""
    distances = np.repeat(np.arange(1, 12), [12] * 10 + [3])
    w = np.arange(1, 13)[None, None, :, None]
    d = distances[:, None, None, None]
    items = np.random.default_rng(0).normal(0, 0.04, (len(distances), 1, 12, 1))
    seeds = np.random.default_rng(run).normal(0, 0.005, (len(distances), 3, 12, 2))
    values = 0.6 * w**-0.3 - jump * np.array([0.5, 1, 1])[:, None, None] * (w >= d) + items + seeds
    domains, keys = np.resize(["news", "wiki"], len(distances)), np.arange(len(distances)).astype(str)
    return grid.Scored(
        run, source, f"set {run}", "en", replace(DESIGN, **changes), values, distances, domains, keys, 10**6 * run
    )


@pytest.fixture(scope="module")
def tables():
    untrained = scored(2, 0, "lab/model (untrained)")
    fewer = scored(3, 0.09, manipulation="no-marker").only(np.arange(123)[:4:-1])
    return grid.analyse([scored(), untrained, fewer, scored(4, source="<b>$中文$", span=1000)])


def test_a_planted_boundary_is_found_and_none_where_there_is_none(tables):
    planted, none = (find(tables["effects"], run=run, condition="random", statistic="effect") for run in (1, 2))
    w, d = np.arange(1, 13)[:, None], np.arange(1, 12)
    truth = boundary.effect(0.6 * w**-0.3 - 0.1 * (w >= d), range(1, 13), range(1, 12))
    assert 0.1 < planted["low"] < truth < planted["high"]
    assert planted["value"] == pytest.approx(np.mean(planted["seeds"]))
    assert none["low"] < 0 < none["high"]


def test_pairing_by_item_shows_a_change_that_the_separate_intervals_hide(tables):
    before, after = (find(tables["effects"], run=run, condition="random", statistic="effect") for run in (1, 3))
    assert after["high"] > before["value"]
    pair = find(tables["pairs"], condition="random", statistic="effect")
    assert (pair["run"], pair["against"], pair["n_items"]) == (3, "set 1", 118)
    assert pair["low"] < -0.01 / 0.6 < pair["high"] < 0


def test_cells_carry_their_n_and_domains_are_analysed_apart(tables):
    assert find(tables["cells"], run=1, condition="random", window=2, distance=11)["n_items"] == 3
    empty = find(tables["cells"], run=1, condition="random", window=2, distance=12)
    assert (empty["n_items"], empty["deficit"], empty["residual"]) == (0, None, None)
    news = grid.analyse([scored().only(np.arange(0, 123, 2))])
    assert (
        find(tables["domains"], run=1, domain="news", condition="random", statistic="step")["value"]
        == find(news["effects"], condition="random", statistic="step")["value"]
    )


def test_findings_follow_the_numbers(tables):
    runs = {"exp1": 1, "untrained": 2, "exp2-no-marker": 3}
    verdicts = {found.paper: found.verdict for found in findings.findings(tables, runs, "model", "en")}
    assert verdicts["a boundary effect"] == verdicts["no effect"] == verdicts["the effect falls"] == "agrees"
    assert verdicts["it nearly vanishes"] == "disagrees"


def test_every_figure_of_the_paper_is_there_with_one_colour_scale(tables):
    figures = {figure.name: figure for figure in models.figures(tables)}
    assert {
        "boundary-effect",
        "paired-difference",
        "effect-by-span",
        "effect-by-size",
        "effect-by-domain",
        "fits",
    } < set(figures)
    matrices = [figure for name, figure in figures.items() if name.startswith("deficit-matrix")]
    assert len(matrices) == 3
    assert {figure.scale for figure in matrices} == {(0, max(row["deficit"] or 0 for row in tables["cells"]))}
    assert {point.series for point in matrices[0].points if point.marked} == {11}
    assert all(point.marked == (point.x == point.series) for point in figures["deficit-by-window-no-marker"].points)
    assert "<b>" not in str([(plot["data"], plot["layout"]) for plot in screen.plots(figures["boundary-effect"])])


@pytest.mark.filterwarnings("error")
def test_files_have_a_journals_width_embedded_fonts_and_every_glyph(tables):
    figure = models.figures(tables)[0]
    drawn = files.render(figure, ("pdf", "svg", "png"), files.ONE_COLUMN)
    assert Image.open(io.BytesIO(drawn["png"])).width == pytest.approx(85 / 25.4 * 300, abs=1)
    assert b"/FontFile" in drawn["pdf"]
    assert b"/Type3" not in drawn["pdf"]
    assert b"<text" not in drawn["svg"]
    assert files.render(figure, ("pdf", "svg", "png"), files.ONE_COLUMN) == drawn


@pytest.mark.parametrize("width", [files.ONE_COLUMN, files.TWO_COLUMNS])
def test_a_panel_for_each_of_the_papers_experiments_fits_a_page(width):
    points = [Point(f"experiment {number}", "random", "gpt2", 0.1) for number in range(8)]
    drawn = files.render(Figure("effect", "bars", "", "", "", "Effect", points), ("png",), width)
    across, down = (pixels / 300 * 25.4 for pixels in Image.open(io.BytesIO(drawn["png"])).size)
    assert across == pytest.approx(width, abs=0.1)
    assert down < 230

"""What the results pages have in common."""

from collections.abc import Callable, Iterable
from typing import Any

from csp.decorators import csp_update
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext

from analysis.figures import screen
from analysis.figures.figure import Figure
from humanstudy import access
from humanstudy.models import Study
from iwproject import jobs
from iwproject.models import Job

# plotly.js styles its drawings inline, and saves a picture through a blob.
plotting: Callable[..., Any] = csp_update({"style-src": ["'self'", "'unsafe-inline'"], "img-src": ["blob:"]})


def study_for(request: HttpRequest, pk: int) -> Study:
    return get_object_or_404(access.studies_for(request.user, access.OWNER, access.ANALYST), pk=pk)


def on_screen(figures: Iterable[Figure]) -> list[dict[str, Any]]:
    return [
        {
            "figure": figure,
            "caption": figure.caption and gettext(figure.caption),
            "plots": screen.plots(figure, gettext),
        }
        for figure in figures
    ]


def computing(request: HttpRequest, function: Callable[..., None], **arguments: Any) -> Job:
    """The job that brings a page up to date. One that has just failed is shown, not tried again at every look."""
    title = gettext("Computing results")
    return jobs.recent_failure(function, request.user, **arguments) or jobs.enqueue(
        function, title, request.user, **arguments
    )

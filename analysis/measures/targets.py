"""What is measured of a model alone."""

import numpy as np

from analysis.measures import Measure
from analysis.science import target_results
from iwproject.errors import noop


class TargetSurprisal(Measure):
    """No study declares it: it is the outcome of a model's run on items with targets."""

    name, place = target_results.MEASURE, 7
    label = noop("a model's surprisal of the target")
    noun = noop("the target's surprisal")
    axis = noop("Surprisal of the target (nats)")
    bounds = (0, np.inf)

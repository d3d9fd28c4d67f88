"""Settings and shared infrastructure for the apps. This package imports none of them."""

__version__ = "0.4.0"
APPS = ("iwproject", "stimuli", "humanstudy", "modelruns", "analysis", "workbench")

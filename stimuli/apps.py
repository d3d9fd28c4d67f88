from django.apps import AppConfig


class StimuliConfig(AppConfig):
    name = "stimuli"
    verbose_name = "Texts"

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ModelRunsConfig(AppConfig):
    name = "modelruns"
    verbose_name = _("Models")

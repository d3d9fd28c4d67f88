from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class HumanStudyConfig(AppConfig):
    name = "humanstudy"
    verbose_name = _("People")

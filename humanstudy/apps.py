from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class HumanStudyConfig(AppConfig):
    name = "humanstudy"
    verbose_name = _("People")

    def ready(self) -> None:
        from humanstudy.restoring import hold_ledgers
        from iwproject.backups import restored

        restored.connect(hold_ledgers)

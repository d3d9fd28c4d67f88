from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AnalysisConfig(AppConfig):
    name = "analysis"
    verbose_name = _("Results")

    def ready(self) -> None:
        from analysis.erasure import forget_study
        from humanstudy.progress import answers_erased

        answers_erased.connect(forget_study)

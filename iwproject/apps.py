from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "iwproject"
    verbose_name = "Site"

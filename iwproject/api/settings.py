"""The settings of Django REST Framework and of its schema."""

from iwproject import __version__

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["iwproject.api.tokens.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "PAGE_SIZE": 1000,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "iwlab",
    "VERSION": __version__,
    "DESCRIPTION": (
        "What the dashboard does, with the same roles and the same log. Make a token under **API token** in the "
        "dashboard and send it as `Authorization: Bearer TOKEN`. Slow work is answered with status 202 and a job: "
        "get the job's `url` until its `state` is `done` or `failed`, then get its `result`. Money is in hundredths."
    ),
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
}

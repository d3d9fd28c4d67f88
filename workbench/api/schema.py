"""How the API's calls are named in its schema."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from workbench.api.shapes import Problem


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """The method's own name, or for Django REST Framework's standard ones the view's `names`."""
        return self.view.names.get(self.view.action, self.view.action)  # type: ignore[attr-defined]

    def get_summary(self) -> str:
        return self.get_operation_id().replace("_", " ").capitalize()

    def get_response_serializers(self) -> Any:
        return {200: super().get_response_serializers(), "4XX": Problem}

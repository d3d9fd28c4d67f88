"""The participants' addresses."""

from django.http import HttpResponse
from django.urls import path

app_name = "humanstudy"
urlpatterns = [
    path("s/<slug:key>/", lambda request, key: HttpResponse(status=501), name="entry"),
    path("p/<slug:token>/", lambda request, token: HttpResponse(status=501), name="personal"),
]

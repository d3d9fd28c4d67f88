from django.urls import URLPattern

app_name = "humanstudy"
urlpatterns: list[URLPattern] = []

from django.urls import path

from console.providers import trials
from console.providers.resources import CONNECTIONS, PROVIDERS, SCRIPTS
from console.resources.api import api_routes
from console.resources.pages import page_routes

urlpatterns = [
    *page_routes(PROVIDERS),
    *api_routes(PROVIDERS),
    path("console/providers/<int:id>/test", trials.provider_test, name="provider-test"),
    path("api/provider/<int:id>/test", trials.ProviderTest.as_view()),
    *page_routes(SCRIPTS),
    *api_routes(SCRIPTS),
    path("console/scripts/preview", trials.script_preview, name="script-preview"),
    path("api/script/preview", trials.ScriptPreview.as_view()),
    *page_routes(CONNECTIONS),
    *api_routes(CONNECTIONS),
]

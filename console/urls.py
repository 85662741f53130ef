from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

# Matches and evals come before guardrails, whose `/api/guardrail/{id}` routes they sit among.
TOPICS = ("accounts", "matches", "evals", "guardrails", "keys", "providers", "audit")

urlpatterns = [
    *(path("", include(f"console.{topic}.urls")) for topic in TOPICS),
    path("admin/", admin.site.urls),
    re_path(r"^(?:console)?$", RedirectView.as_view(pattern_name="guardrails"), name="home"),
]

from django.urls import path

from console.matches import api

urlpatterns = [
    path("api/guardrail/match", api.Feed.as_view(), name="api-matches"),
    path("api/guardrail/match/grouped", api.Grouped.as_view(), name="api-match-groups"),
    path("api/guardrail/match/stats", api.Stats.as_view(), name="api-match-stats"),
    path("api/guardrail/match/export", api.Export.as_view(), name="api-match-export"),
    path("api/guardrail/match/purge", api.Purge.as_view(), name="api-match-purge"),
    path("api/guardrail/match/<int:id>", api.Detail.as_view(), name="api-match"),
    path(
        "api/guardrail/match/<int:id>/mark-fp", api.FalsePositive.as_view(), name="api-match-mark"
    ),
]

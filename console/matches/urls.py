from django.urls import path

from console.matches import api, pages

urlpatterns = [
    path("console/matches", pages.feed, name="matches"),
    path("console/matches/export", pages.export, name="match-export"),
    path("console/matches/purge", pages.purge, name="match-purge"),
    path("console/matches/<int:id>", pages.detail, name="match"),
    path("console/matches/<int:id>/mark", pages.mark, name="match-mark"),
    path("api/guardrail/match", api.Feed.as_view()),
    path("api/guardrail/match/grouped", api.Grouped.as_view()),
    path("api/guardrail/match/stats", api.Stats.as_view()),
    path("api/guardrail/match/export", api.Export.as_view()),
    path("api/guardrail/match/purge", api.Purge.as_view()),
    path("api/guardrail/match/<int:id>", api.Detail.as_view()),
    path("api/guardrail/match/<int:id>/mark-fp", api.FalsePositive.as_view()),
]

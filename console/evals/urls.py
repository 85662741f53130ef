from django.urls import path

from console.evals import api, pages

API = "api/guardrail"
TAB = "console/guardrails/<int:id>/eval"
EXPORT = "runs/<int:id>/export.<str:kind>"

urlpatterns = [
    path(f"{API}/eval/corpora", api.Corpora.as_view()),
    path(f"{API}/eval/corpora/<int:id>", api.CorpusDetail.as_view()),
    path(f"{API}/eval/samples/<str:sample_id>", api.SampleDetail.as_view()),
    path(f"{API}/<int:id>/eval", api.Start.as_view()),
    path(f"{API}/<int:id>/eval/runs", api.Runs.as_view()),
    path(f"{API}/eval/runs/<int:id>", api.RunDetail.as_view()),
    path(f"{API}/eval/runs/<int:id>/cancel", api.Cancel.as_view()),
    path(f"{API}/eval/runs/<int:id>/samples", api.Results.as_view()),
    path(f"{API}/eval/runs/<int:id>/compare/<int:baseline_id>", api.Compare.as_view()),
    path(f"{API}/eval/{EXPORT}", api.Export.as_view()),
    path(TAB, pages.tab, name="eval-tab"),
    path(f"{TAB}/plan", pages.plan, name="eval-plan"),
    path(f"{TAB}/start", pages.start, name="eval-start"),
    # The gateway lets a large body through only to a path that ends as these two do.
    path(f"{TAB}/corpora/preview", pages.preview, name="eval-preview"),
    path(f"{TAB}/corpora", pages.upload, name="eval-upload"),
    path(f"{TAB}/corpora/<int:corpus_id>/delete", pages.delete, name="eval-delete"),
    path("console/eval/runs/<int:id>", pages.results, name="eval-results"),
    path("console/eval/runs/<int:id>/samples", pages.more_samples, name="eval-samples"),
    path("console/eval/runs/<int:id>/cancel", pages.cancel, name="eval-cancel"),
    path(f"console/eval/{EXPORT}", pages.download, name="eval-export"),
]

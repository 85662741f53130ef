from django.urls import path

from console.guardrails import api, draft_api, editor_pages, history_api, history_pages, list_pages

API, ONE = "api/guardrail", "api/guardrail/<int:id>"
PAGES, ONE_PAGE = "console/guardrails", "console/guardrails/<int:id>"

urlpatterns = [
    path(PAGES, list_pages.listing, name="guardrails"),
    path(f"{PAGES}/start", list_pages.start, name="guardrail-start"),
    path(f"{PAGES}/presets", list_pages.presets, name="presets"),
    path(f"{PAGES}/new", editor_pages.new, name="guardrail-new"),
    path(f"{PAGES}/import", editor_pages.import_file, name="guardrail-import"),
    path(ONE_PAGE, editor_pages.edit, name="guardrail"),
    path(f"{ONE_PAGE}/export", editor_pages.export, name="guardrail-export"),
    path(f"{ONE_PAGE}/history", history_pages.history, name="guardrail-history"),
    path(f"{ONE_PAGE}/diff", history_pages.diff, name="guardrail-diff"),
    path(API, api.Guardrails.as_view()),
    path(f"{API}/meta", api.Meta.as_view()),
    path(f"{API}/my-permissions", api.MyPermissions.as_view()),
    path(f"{API}/import", api.Import.as_view()),
    path(f"{API}/test", draft_api.Test.as_view()),
    path(f"{API}/preview", draft_api.Preview.as_view()),
    path(ONE, api.OneGuardrail.as_view()),
    path(f"{ONE}/tokens", api.KeysInUse.as_view()),
    path(f"{ONE}/export", api.Export.as_view()),
    path(f"{ONE}/history", history_api.History.as_view()),
    path(f"{ONE}/history/diff", history_api.Diff.as_view()),
    path(f"{ONE}/history/<int:number>", history_api.OneVersion.as_view()),
    path(f"{ONE}/revert", history_api.Revert.as_view()),
]

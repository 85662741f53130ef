from django.urls import path

from console.guardrails import api, draft_api, history_api, history_pages, pages

API, ONE = "api/guardrail", "api/guardrail/<int:id>"
PAGES, ONE_PAGE = "console/guardrails", "console/guardrails/<int:id>"

urlpatterns = [
    path(PAGES, pages.listing, name="guardrails"),
    path(f"{PAGES}/start", pages.start, name="guardrail-start"),
    path(f"{PAGES}/presets", pages.presets, name="presets"),
    path(f"{PAGES}/new", pages.new, name="guardrail-new"),
    path(f"{PAGES}/import", pages.import_file, name="guardrail-import"),
    path(ONE_PAGE, pages.edit, name="guardrail"),
    path(f"{ONE_PAGE}/export", pages.export, name="guardrail-export"),
    path(f"{ONE_PAGE}/history", history_pages.history, name="guardrail-history"),
    path(f"{ONE_PAGE}/diff", history_pages.diff, name="guardrail-diff"),
    path(API, api.Guardrails.as_view(), name="api-guardrails"),
    path(f"{API}/meta", api.Meta.as_view(), name="api-guardrail-meta"),
    path(f"{API}/my-permissions", api.MyPermissions.as_view(), name="api-guardrail-permissions"),
    path(f"{API}/import", api.Import.as_view(), name="api-guardrail-import"),
    path(f"{API}/test", draft_api.Test.as_view(), name="api-guardrail-test"),
    path(f"{API}/preview", draft_api.Preview.as_view(), name="api-guardrail-preview"),
    path(ONE, api.OneGuardrail.as_view(), name="api-guardrail"),
    path(f"{ONE}/tokens", api.KeysInUse.as_view(), name="api-guardrail-keys"),
    path(f"{ONE}/export", api.Export.as_view(), name="api-guardrail-export"),
    path(f"{ONE}/history", history_api.History.as_view(), name="api-guardrail-history"),
    path(f"{ONE}/history/diff", history_api.Diff.as_view(), name="api-guardrail-diff"),
    path(
        f"{ONE}/history/<int:number>",
        history_api.OneVersion.as_view(),
        name="api-guardrail-version",
    ),
    path(f"{ONE}/revert", history_api.Revert.as_view(), name="api-guardrail-revert"),
]

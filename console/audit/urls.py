from django.urls import path

from console.audit import api, pages

urlpatterns = [
    path("console/audit", pages.audit_log, name="audit"),
    path("console/usage", pages.usage, name="usage"),
    path("api/audit", api.AuditLog.as_view(), name="api-audit"),
    path("api/usage", api.Usage.as_view(), name="api-usage"),
]

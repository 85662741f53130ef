from django.urls import path

from console.audit import api, log, usage

urlpatterns = [
    path("console/audit", log.audit_log, name="audit"),
    path("console/usage", usage.usage, name="usage"),
    path("api/audit", api.AuditLog.as_view()),
    path("api/usage", api.Usage.as_view()),
]

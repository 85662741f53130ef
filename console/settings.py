"""Django's settings. What an operator can change is declared in `environment`."""

from pathlib import Path
from typing import Any

import environ

from console import data_folder, environment, logs

ENVIRONMENT = environment.read()
BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = data_folder.location()

SECRET_KEY = data_folder.secret_key()
SECRET_KEY_FALLBACKS = ENVIRONMENT.old_secret_keys
DEBUG = False

# The gateway trusts its cache this long, and a write waits as long before it returns.
LEASE_SECONDS = 0.25
OUTAGE_GRACE_SECONDS = ENVIRONMENT.outage_grace_seconds
PROVIDER_TIMEOUT_SECONDS = ENVIRONMENT.provider_timeout_seconds
TRUSTED_PROXIES = [str(network) for network in ENVIRONMENT.trusted_proxies]
MODELS_ALLOWED = ENVIRONMENT.models_allowed
ENTITY_MODEL = ENVIRONMENT.entity_model

INSTALLED_APPS = [
    "console",
    "matches",
    "guardrails.evals",
    "guardrails.checks",
    "guardrails.keys",
    "guardrails.providers",
    "guardrails.policies",
    "guardrails.workspaces",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "console.middleware.optional_slash",
    "console.middleware.browser_policy",
    "console.api_errors.json_errors",
    "console.middleware.StorageFailure",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "console.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["console.parts"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

DATABASES: dict[str, dict[str, Any]]
if ENVIRONMENT.database_url:
    DATABASES = {"default": environ.Env.db_url_config(ENVIRONMENT.database_url)}
    # A connection to a server that has vanished must fail, not hang.
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 3,
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
    } | DATABASES["default"].get("OPTIONS", {})
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / data_folder.DATABASE,
            "OPTIONS": {
                # A deferred transaction that starts to write fails at once instead of waiting.
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=FAST",
            },
        }
    }
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 2**20
FILE_UPLOAD_HANDLERS = ["console.evals.uploads.SealedUploadHandler"]

# Logging in

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "guardrails"
LOGOUT_REDIRECT_URL = "login"
SESSION_COOKIE_NAME = "holdback_session"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
# Axes stores a failed attempt's form, except for these.
AXES_SENSITIVE_PARAMETERS = [
    "username",
    "ip_address",
    "current_password",
    "new_password",
    "repeated",
    "next",
    "csrfmiddlewaretoken",
]

# The public address

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *ENVIRONMENT.allowed_hosts]
if ENVIRONMENT.url and ENVIRONMENT.url.host:
    ALLOWED_HOSTS.append(ENVIRONMENT.url.host)
    CSRF_TRUSTED_ORIGINS = [str(ENVIRONMENT.url).rstrip("/")]
if ENVIRONMENT.behind_tls:
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# The management API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Holdback",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api",
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "console.logs.JsonFormatter", "reveal": ENVIRONMENT.debug}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "json",
            "filters": [logs.worth_logging],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "console": {"level": "INFO"},
        "django": {"level": "WARNING"},
        # A refused request's path and Celery's report of a task may both quote users' text.
        "django.request": {"level": "ERROR"},
        "celery.app.trace": {"handlers": [], "propagate": False, "level": 100},
    },
}

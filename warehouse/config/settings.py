"""Settings. `docs/production.md` lists the environment variables that they read."""

import hashlib
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from warehouse.files.home import get_or_create_secret, home

env = environ.Env()

SECRET_KEY = env.str("SECRET_KEY", "") or get_or_create_secret("secret_key")
DEBUG = env.bool("FOOTWORK_DEBUG", False)
FOOTWORK_URL = env.str("FOOTWORK_URL", "").rstrip("/")
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
ALLOWED_HOSTS += filter(None, [urlsplit(FOOTWORK_URL).hostname])
CSRF_TRUSTED_ORIGINS = env.list("CSRF_TRUSTED_ORIGINS", default=[FOOTWORK_URL] if "://" in FOOTWORK_URL else [])
BEHIND_TLS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = FOOTWORK_URL.startswith("https://")
if BEHIND_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 365 * 86_400, True
# How many of them add to X-Forwarded-For. Without one, that header is only the client's own claim.
PROXIES = max(0, int(env.str("FOOTWORK_PROXIES", "") or BEHIND_TLS))
# The browsers' preload list is for a whole domain's owner to ask for.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
# Browsers share cookies between the ports of a host, where the demo may run beside the real thing.
SESSION_COOKIE_NAME = f"footwork_{hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]}"

database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": home() / "footwork.sqlite3"}
if env.str("DATABASE_URL", ""):
    database = env.db()
if database["ENGINE"].endswith("sqlite3"):
    database["ENGINE"] = "warehouse.config.sqlite3"
    # Without IMMEDIATE, a transaction that reads and then writes fails at once beside another writer.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA secure_delete = FAST",
    }
else:
    database["OPTIONS"] = {"connect_timeout": 10} | database.get("OPTIONS", {})
DATABASES = {"default": database | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "")
LEASE_S, TICK_S = env.float("FOOTWORK_LEASE_S", 30), env.float("FOOTWORK_TICK_S", 30)
RUN_TASK = "warehouse.config.celery.execute_run"
RUN_KINDS = {
    "import": "warehouse.uploads.importing.run_import",
    "analysis": "analytics.analysis.run_analysis",
    "helping": "analytics.analysis.run_helping",
    "alignment": "analytics.alignment.run.run_alignment",
    "training": "analytics.training.training.run_training",
    "personalising": "analytics.phones.personalising.run_personalising",
    "savings": "analytics.savings.studying.run_study",
    "trips": "analytics.savings.trip_planning.run_trips",
}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "warehouse.accounts",
    "warehouse.audit",
    "warehouse.feeds",
    "warehouse.files",
    "warehouse.floors",
    "warehouse.jobs",
    "warehouse.labels",
    "warehouse.phones",
    "warehouse.pushes",
    "warehouse.runs",
    "warehouse.sites",
    "warehouse.traces",
    "warehouse.uploads",
    "warehouse.web",
    "warehouse.workforce",
    "analytics.alignment",
    "analytics.allocation",
    "analytics.savings",
    "analytics.floor",
    "analytics.load",
    "analytics.mailing",
    "analytics.personal",
    "analytics.proof",
    "analytics.trained",
    "analytics.workload",
]
MIDDLEWARE = [
    "warehouse.runs.probes.probes",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "warehouse.web.middleware.add_security_headers",
    "warehouse.web.idempotency.idempotency_middleware",
    "warehouse.web.shown_once.clear_shown_once_cookie",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "warehouse.web.middleware.LoginRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "warehouse.config.urls"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# A warehouse shares one address, so that is never locked by itself.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "warehouse.accounts.addresses.client_address"
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME, AXES_LOCKOUT_TEMPLATE = 10, timedelta(minutes=15), "accounts/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = False
OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = (
    env.str(f"OIDC_{name}", "") for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
)
OIDC_TRUST_EMAIL = env.bool("OIDC_TRUST_EMAIL", False)
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

if EMAIL_URL := env.str("EMAIL_URL", ""):
    vars().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = (
    env.str("EMAIL_FROM", "") or f"Footwork <footwork@{urlsplit(FOOTWORK_URL).hostname or 'localhost'}>"
)

TIME_ZONE = "UTC"
USE_I18N = False

# The wheel carries templates and static files inside the package; a checkout has them beside it.
package = Path(__file__).parents[1]
assets = package if (package / "templates").is_dir() else package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "warehouse.web.formats",
                "warehouse.web.templatetags.components",
                "warehouse.web.templatetags.tables",
                "django.contrib.humanize.templatetags.humanize",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "warehouse.web.forms.Renderer"
STATIC_URL = "/static/"
plotly = Path(getattr(find_spec("plotly"), "origin", "")).parent
STATICFILES_DIRS = [assets / "static", ("plotly", plotly / "package_data")]
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "warehouse.files.storage.DatabaseStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

PERMISSIONS = ["rest_framework.permissions.IsAuthenticated", "warehouse.web.authentication.WithinScope"]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "warehouse.web.authentication.BearerToken",
        "warehouse.web.authentication.TokenAsPassword",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": PERMISSIONS,
    "DEFAULT_THROTTLE_CLASSES": ["warehouse.web.authentication.PerToken"],
    "DEFAULT_THROTTLE_RATES": {"fixes": "200/s", "uploads": "3000/min"},
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "warehouse.web.paging.Paging",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "warehouse.web.openapi.FootworkAutoSchema",
    "EXCEPTION_HANDLER": "drf_standardized_errors.handler.exception_handler",
}
DRF_STANDARDIZED_ERRORS = {"EXCEPTION_HANDLER_CLASS": "warehouse.web.errors.Handler"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Footwork API",
    "DESCRIPTION": "Workload reports and a site's records. Send `Authorization: Bearer <token>`. Every error is "
    '`{"type": ..., "errors": [{"code": ..., "detail": ..., "attr": ...}]}`.',
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": r"/api/v1(/sites/\{code\}(?=/.))?",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_PERMISSIONS": PERMISSIONS,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": f"{STATIC_URL}logo.svg",
    "ENUM_NAME_OVERRIDES": {
        "FindingKind": "analytics.alignment.models.Finding.Kind",
        "FindingState": "analytics.alignment.models.Finding.State",
        "RunKind": "warehouse.runs.models.Run.Kind",
        "RunState": "warehouse.runs.models.Run.State",
        "UploadKind": "warehouse.uploads.models.Upload.Kind",
        "UploadState": "warehouse.uploads.models.Upload.State",
        "AliasKind": "warehouse.workforce.models.Alias.Kind",
        "TagKind": "warehouse.traces.models.Tag.Kind",
        "ZoneKind": "warehouse.floors.models.Zone.Kind",
        "MeasuredBy": "analytics.reporting.states.MeasuredBy",
        "ShiftState": "analytics.reporting.states.State",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "warehouse.logs.JsonLines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": None if DEBUG else "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        name: {"level": "ERROR", "handlers": []}
        for name in ("django", "waitress.queue", "axes", "calamine", "fastexcel")
    },
}

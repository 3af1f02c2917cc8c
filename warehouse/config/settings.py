"""Settings. `docs/admin.md` lists the environment variables that they read."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ

from warehouse.config.home import home, kept_secret

env = environ.Env()

SECRET_KEY = env.str("SECRET_KEY", "") or kept_secret("secret_key")
DEBUG = env.bool("FOOTWORK_DEBUG", False)
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
CSRF_TRUSTED_ORIGINS = env.list("CSRF_TRUSTED_ORIGINS", default=[])
# Browsers share cookies between the ports of a host, where the demo may run beside the real thing.
SESSION_COOKIE_NAME = f"footwork_{hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]}"

database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": home() / "footwork.sqlite3"}
if env.str("DATABASE_URL", ""):
    database = env.db()
if database["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a transaction that reads and then writes fails at once beside another writer.
    database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 60}
DATABASES = {"default": database | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "")
RUN_TASK = "warehouse.config.celery.execute_run"
RUN_KINDS = {
    "import": "warehouse.uploads.importing.run_import",
    "analysis": "analytics.analysis.run_analysis",
    "training": "analytics.trained.training.run_training",
    "personalising": "analytics.personal.personalising.run_personalising",
}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "warehouse.accounts",
    "warehouse.feeds",
    "warehouse.files",
    "warehouse.floors",
    "warehouse.jobs",
    "warehouse.labels",
    "warehouse.phones",
    "warehouse.runs",
    "warehouse.sites",
    "warehouse.traces",
    "warehouse.uploads",
    "warehouse.web",
    "warehouse.workforce",
    "analytics.allocation",
    "analytics.floor",
    "analytics.personal",
    "analytics.trained",
    "analytics.workload",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "warehouse.web.middleware.never_stored",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "warehouse.config.urls"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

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
            "builtins": ["warehouse.web.formats", "django.contrib.humanize.templatetags.humanize"],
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

PERMISSIONS = ["rest_framework.permissions.IsAuthenticated", "warehouse.accounts.authentication.WithinScope"]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "warehouse.accounts.authentication.BearerToken",
        "warehouse.accounts.authentication.TokenAsPassword",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": PERMISSIONS,
    "DEFAULT_THROTTLE_CLASSES": ["warehouse.accounts.authentication.PerToken"],
    "DEFAULT_THROTTLE_RATES": {"fixes": "200/s", "uploads": "3000/min"},
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "warehouse.web.paging.Paging",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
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
        "RunKind": "warehouse.runs.models.Run.Kind",
        "RunState": "warehouse.runs.models.Run.State",
        "UploadKind": "warehouse.uploads.models.Upload.Kind",
        "UploadState": "warehouse.uploads.models.Upload.State",
        "AliasKind": "warehouse.workforce.models.Alias.Kind",
        "TagKind": "warehouse.traces.models.Tag.Kind",
        "ZoneKind": "warehouse.floors.models.Zone.Kind",
        "MeasuredBy": "analytics.workload.models.Source",
        "ShiftState": "analytics.workload.report.State",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}

"""The product's settings, kept away from the user's own data and services."""

import atexit
import os
import shutil
import tempfile

os.environ["FOOTWORK_HOME"] = tempfile.mkdtemp(prefix="footwork-tests-")
atexit.register(shutil.rmtree, os.environ["FOOTWORK_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ.pop("FOOTWORK_PROXIES", None)
for name in ("REDIS_URL", "SECRET_KEY", "ALLOWED_HOSTS", "FOOTWORK_DEBUG", "FOOTWORK_URL", "EMAIL_URL", "OIDC_ISSUER"):
    os.environ.pop(name, None)

from warehouse.config.settings import *  # noqa: E402, F403
from warehouse.config.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in real use: threads that share a database in memory lock each other out.
    DATABASES["default"]["TEST"] = {"NAME": os.environ["FOOTWORK_HOME"] + "/test.sqlite3"}

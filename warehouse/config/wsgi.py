"""For a WSGI server of your own: `warehouse.config.wsgi:application`."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ["DJANGO_SETTINGS_MODULE"] = "warehouse.config.settings"
application = get_wsgi_application()
reverse("home")  # loads every page
gc.freeze()  # so that no request waits while all of that is searched for garbage

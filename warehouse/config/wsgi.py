"""For a WSGI server of your own: `warehouse.config.wsgi:application`."""

import gc

from django.core.handlers.wsgi import WSGIHandler
from django.urls import reverse

from warehouse.config.startup import start_django

start_django()
application = WSGIHandler()
reverse("home")  # loads every page
gc.freeze()  # so that no request waits while all of that is searched for garbage

"""For a WSGI server of your own: `warehouse.config.wsgi:application`."""

from django.core.handlers.wsgi import WSGIHandler

from warehouse.config.startup import start_django

start_django()
application = WSGIHandler()

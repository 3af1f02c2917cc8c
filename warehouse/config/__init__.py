"""Settings, URLs, Celery and the command line: the one package that knows all the others."""

"""Settings, URLs and Celery: what Django and Celery start from."""

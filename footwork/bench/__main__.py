"""Calls one function inside an installation, with arguments and a result in JSON."""

import json
import sys

from django.utils.module_loading import import_string

from footwork.startup import prepare_database, start_django

start_django()
prepare_database()
sys.stdout.write(json.dumps(import_string(f"{__package__}.{sys.argv[1]}")(*json.loads(sys.argv[2]))))

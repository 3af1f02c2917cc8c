"""One JSON object a line. Nothing in it comes from users' data."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

# The others' messages may quote a query, an address or a username, so only their wording is kept.
OWN = ("footwork", "analytics", "warehouse", "mlcore")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage() if record.name.startswith(OWN) else str(record.msg)[:200],
        }
        if (request := getattr(record, "request", None)) is not None:
            route = getattr(getattr(request, "resolver_match", None), "route", None)
            entry |= {"message": "A request failed", "method": getattr(request, "method", None), "route": route}
            entry["status"] = getattr(record, "status_code", None)
        if record.exc_info and (error := record.exc_info[1]):
            # A database's code for an error says what its text does, without the row.
            codes = (
                getattr(error.__cause__ or error, name, None) for name in ("sqlstate", "sqlite_errorname", "errno")
            )
            entry |= {"error": type(error).__name__, "code": next(filter(None, codes), None)}
            entry["stack"] = [
                f"{each.filename}:{each.lineno} {each.name}" for each in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(entry, default=str)

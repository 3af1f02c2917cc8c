"""Where today's answers differ from the released ones, beyond what the changelog names. New fields do not count."""

import json
import re

# Each is a pattern for a question, a space and a path into its answer. A change of the product's needs its line in
# the changelog before it is added here.
CHANGED = [
    r".*/worker-data/.* .*access-log\.csv.*",  # asking adds to it
    r".*/worker-data/.* \.jobs\.csv\[\]\.status_seconds",  # PostgreSQL orders a JSON object's keys its own way
]
CHANGED_BY_THE_NEXT_ANALYSIS = [
    r".*/(zone-times|flows)/.* .*\.(visits|moves)",  # a visit counts from where the border was crossed
]
# Under pseudonyms, these and the order of rows told who is who.
IDENTIFYING_FIELDS = {"id", "worker_id", "shift", "job_id", "walk", "created_at", "updated_at"}
UNDER_PSEUDONYMS = re.compile(
    r"\S+ south/(workload|shifts|timelines|shift-feed|corrections|jobs|job-shares|spaghetti)/"
)
GROWING = re.compile(r".*/(log|runs)/")


def unexpected(released, today, allowed):
    """Lists each kind of difference once, with an example of both values."""
    found = {}
    for question, answer in released.items():
        for path, before, after in differences(*_comparable(question, answer, today[question])):
            if not any(re.fullmatch(pattern, f"{question} {path}") for pattern in allowed):
                found.setdefault(f"{question} {path}", (before, after))
    return found


def differences(before, after, path=""):
    """Yields the path of each differing value, with both values. A path has `[]` for any row of a list."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from differences(value, after.get(key, "(gone)"), f"{path}.{key}")
    elif isinstance(before, list) and isinstance(after, list):
        if len(before) != len(after):
            yield f"{path}.length", len(before), len(after)
        for one, other in zip(before, after, strict=False):
            yield from differences(one, other, f"{path}[]")
    elif before != after:
        yield path, before, after


def _comparable(question, before, after):
    if before["status"] != 200 or after["status"] != 200:
        return before["status"], after["status"]
    if GROWING.match(question):
        rows = [row for row in _rows(before) if row.get("what") != "backup"]  # a backup lacks its own entry
        ids = {row["id"] for row in rows}
        return rows, [row for row in _rows(after) if row["id"] in ids]
    if UNDER_PSEUDONYMS.match(question):
        fields = [name for name in _rows(before)[0] if name not in IDENTIFYING_FIELDS]
        return _in_any_order(_rows(before), fields), _in_any_order(_rows(after), fields)
    return before["content"], after["content"]


def _rows(answer):
    content = answer["content"]
    return content["results"] if isinstance(content, dict) else content


def _in_any_order(rows, fields):
    return sorted(({name: row.get(name, "(gone)") for name in fields} for row in rows), key=json.dumps)

"""Asks an installation's API, without its background work.

python tests/upgrade/asking.py < tokens_and_questions.json > answers.json
"""

import csv
import hashlib
import io
import json
import sys
import zipfile

from django.test import Client


def answers(tokens, questions):
    """The status and the content for each question, which is a token's name, a space and an address."""
    client, found = Client(SERVER_NAME="127.0.0.1", raise_request_exception=False), {}
    for question in questions:
        who, address = question.split(" ", 1)
        response = client.get(f"/api/v1/sites/{address}", headers={"Authorization": f"Bearer {tokens[who]}"})
        found[question] = {"status": response.status_code}
        if response.status_code == 200:
            found[question]["content"] = content_of(response.getvalue(), response["Content-Type"])
    return found


def content_of(body, name):
    """`name` is a media type or a file's name."""
    if "json" in name:
        return json.loads(body)
    if "csv" in name:
        return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))
    if "zip" in name:
        with zipfile.ZipFile(io.BytesIO(body)) as files:
            return {each: content_of(files.read(each), each) for each in files.namelist()}
    return hashlib.sha256(body).hexdigest()


if __name__ == "__main__":
    from footwork.startup import prepare_database, start_django  # which the release that storing.py runs on lacks

    start_django()
    prepare_database()
    json.dump(answers(**json.load(sys.stdin)), sys.stdout)

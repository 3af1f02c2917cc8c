"""What an upload must be told before it can be imported, as one question with its possible answers."""

from dataclasses import dataclass, field
from typing import IO, NotRequired, TypedDict

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from warehouse.readers.columns import unique_labels
from warehouse.readers.kinds import Recognition
from warehouse.readers.options import DATE_ORDERS, DECIMALS, METRES_PER_UNIT
from warehouse.readers.problems import BadFile
from warehouse.runs.models import Run
from warehouse.uploads import receiving, remembering
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import KINDS
from warehouse.workforce.consequences import Consequences

Kind = Upload.Kind
UNITS = {"m": "Metres", "dm": "Decimetres", "cm": "Centimetres", "mm": "Millimetres", "ft": "Feet", "in": "Inches"}
FIXED_ANSWERS = {
    "unit": {unit: UNITS[unit] for unit in METRES_PER_UNIT},
    "date_order": DATE_ORDERS,
    "decimal": DECIMALS,
}
TABLE_KINDS = {kind: label for kind, label in Kind.choices if kind in KINDS}
MAX_COLUMNS_OFFERED, MAX_WAITING_LISTED = 20, 200


class Question(TypedDict):
    """`answers` are values for the `option`, each with its label. `shape` is a digest of the file's header.

    With an `agreement`, it asks whether the file may do to measured shifts what the text says.
    """

    text: str
    option: str
    answers: list[tuple[str, str]]
    shape: str
    agreement: NotRequired[str]


@dataclass
class Waiting:
    """An upload that waits for its user, and those with the same columns that have the same question."""

    upload: Upload
    alike: list[Upload] = field(default_factory=list)


def ask_for_kind(upload: Upload, found: Recognition) -> None:
    answers = [(kind, TABLE_KINDS[kind]) for kind in found.candidates or TABLE_KINDS]
    _ask(upload, Question(text=f"{found.reason} What is it?", option="kind", answers=answers, shape=""))


def ask_about(upload: Upload, error: BadFile, file: IO[bytes]) -> None:
    """Keeps what a failed import asks for, with the answers that it could have."""
    heads = remembering.top_rows(file, upload.name, KINDS[upload.kind][0]) if upload.kind in KINDS else []
    header = next((each for each in heads if each.row == upload.options.get("header_row")), next(iter(heads), None))
    headers, answers = unique_labels(header.filled_cells) if header else [], FIXED_ANSWERS.get(error.option, {})
    if error.option.startswith("columns.") and len(headers) <= MAX_COLUMNS_OFFERED:
        answers = {each: each for each in headers}
    shape = remembering.shape_of(headers) if answers else ""
    _ask(upload, Question(text=str(error), option=error.option, answers=list(answers.items()), shape=shape))


def ask_for_agreement(upload: Upload, found: Consequences) -> None:
    _ask(upload, Question(text=" ".join(found.in_words()), option="", answers=[], shape="", agreement=found.agreement))


def _ask(upload: Upload, question: Question) -> None:
    upload.question = question
    Upload.objects.filter(pk=upload.pk).update(question=question)


def waiting_among(uploads: QuerySet[Upload]) -> list[Waiting]:
    """The latest of those that are held or have failed, and whose file is still kept."""
    held = uploads.filter(imported_at=None, run__state__in=(Run.State.HELD, Run.State.FAILED), worker=None)
    groups: dict[object, Waiting] = {}
    for upload in reversed(held.exclude(file="").select_related("run")[:MAX_WAITING_LISTED]):
        shape = upload.question.get("shape")
        key = (upload.kind, upload.user_id, upload.question["option"], shape) if shape else upload.pk
        if key in groups:
            groups[key].alike.append(upload)
        else:
            groups[key] = Waiting(upload)
    return list(groups.values())


@transaction.atomic
def answer(upload: Upload, option: str, value: str) -> None:
    """Sets the option, which is then remembered for these columns. The caller starts the import."""
    if option == "kind":
        _set_kind(upload, value)
    elif option != upload.question.get("option") or value not in dict(upload.question["answers"]):
        raise ValidationError(f"{upload.name} no longer asks that, so your answer was not used.")
    elif (column := option.removeprefix("columns.")) != option:
        receiving.set_options(
            upload, {"columns": upload.options.get("columns", {}) | {column: value}, "remember": True}
        )
    else:
        receiving.set_options(upload, {option: value, "remember": True})


def _set_kind(upload: Upload, kind: str) -> None:
    if kind not in TABLE_KINDS or upload.kind not in (*TABLE_KINDS, Kind.UNKNOWN) or upload.plan:
        raise ValidationError(f"{upload.name} cannot be imported as that kind.")
    receiving.set_options(upload, {"columns": None})  # each kind has its own fields
    upload.kind, upload.notes = kind, []
    upload.save(update_fields=["kind", "notes"])

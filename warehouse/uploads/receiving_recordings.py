"""Taking in a recording. It is read at once, so that no file with its coordinates is ever stored."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import IO, Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.base import ContentFile
from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.phones import stored
from warehouse.phones.models import Purpose
from warehouse.readers.options import ReadOptions
from warehouse.readers.phones.recordings import read_recording
from warehouse.readers.problems import BadFile
from warehouse.uploads import receiving
from warehouse.uploads.models import Upload
from warehouse.web.forms import DateTimeInput, cleaned
from warehouse.workforce.changes import STAND_IN
from warehouse.workforce.models import Worker

MAX_FILE_BYTES = 2 << 30


class RecordingOptions(forms.Form):
    purpose = forms.ChoiceField(
        label="This is",
        choices=[("", "Decide from the file"), *Purpose.choices],
        initial="",
        required=False,
        widget=forms.RadioSelect({"data-kinds": ""}),
    )
    length_m = forms.FloatField(
        label="Length of the walk (m)",
        required=False,
        min_value=1,
        max_value=100_000,
        help_text="If you know it. Then no GPS is needed.",
    )
    start = forms.DateTimeField(
        label="Started at", required=False, widget=DateTimeInput, help_text="Only for a file that does not tell."
    )

    def clean_start(self) -> datetime | None:
        if (start := self.cleaned_data["start"]) and not ALWAYS.start < start < timezone.now() + timedelta(days=2):
            raise ValidationError(f"It is before {ALWAYS.start.year} or in the future.")
        return start


def receive_recording(
    worker: Worker, file: File, given: Mapping[str, Any], user: Any = None, *, held: bool = False
) -> Upload:
    """`given` has those of RecordingOptions, and how to read the file."""
    site, name = worker.site, receiving.name_of(file)
    if worker.is_stand_in:
        raise ValidationError({"worker": STAND_IN})
    with timezone.override(site.zone):
        options = cleaned(RecordingOptions(given))
    if file.size > MAX_FILE_BYTES:
        raise ValidationError(
            {"file": f"{name} is over {MAX_FILE_BYTES >> 30} GB. Record fewer sensors, or more slowly."}
        )
    try:
        log = read_recording(cast(IO[bytes], file.file), name, ReadOptions.given(given, timezone=site.timezone))
    except BadFile as error:
        raise ValidationError({"file": f"{name}: {error}"}) from error
    recording = replace(log.recording, length_m=options["length_m"] or log.recording.length_m)
    start = options["start"] or log.start
    options |= {"start": start and start.isoformat(), "by_gps": log.by_gps}
    upload = Upload(site=site, kind=Upload.Kind.RECORDINGS, worker=worker, user=user)
    upload.note_reading(log.table)
    return receiving.accept(upload, file, options, kept=ContentFile(stored.encode(recording)), held=held)

"""Importing a phone recording, from the stored form that it was given on arrival."""

from datetime import datetime, timedelta
from typing import IO

from django.utils import timezone

from mlcore import Status, pdr
from mlcore.pdr.beside_tag import MAX_CLOCK_ERROR_S
from mlcore.training.phones.suitability import UnfitRecording, labelled_walking_s, require_walking
from warehouse.phones import stored
from warehouse.phones.models import Purpose, Recording
from warehouse.readers.problems import BadFile
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.uploads import expired
from warehouse.uploads.importers import Importer
from warehouse.workforce.consequences import intend
from warehouse.workforce.models import overlapping
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.wearing import assignments_during

SHIFT_FROM_S = 3600
UNDATED = "The file does not tell when it was made. Say when it started."


class RecordingImporter(Importer):
    can_be_retried = False

    def prepare(self, file: IO[bytes], lease: Lease) -> None:
        options, recording = self.upload.options, stored.decode(data := file.read())
        found = pdr.estimate(recording)
        assert self.upload.worker
        self.doubt = found.doubt
        self.record = record = Recording(
            site=self.site,
            worker=self.upload.worker,
            upload=self.upload,
            walking_s=found.status_seconds.get(Status.ON_FOOT.key, 0),
            labelled_s=0,
        )
        record.hold(recording, data, datetime.fromisoformat(options["start"]) if "start" in options else None)
        if (
            Recording.objects.filter(site=self.site, fingerprint=record.fingerprint)
            .exclude(worker=record.worker)
            .exists()
        ):
            raise BadFile("This very recording is already somebody else's. Check that it is the right file.")
        try:
            require_walking(found)
            self._label(recording, found)
        except UnfitRecording as error:
            raise BadFile(str(error)) from error

    def _label(self, recording: pdr.Recording, found: pdr.PhoneEstimate) -> None:
        """Unless the purpose is given, a long recording or one from within a shift is of work."""
        record, purpose, period = self.record, self.upload.options.get("purpose"), self.record.period
        at_work = period and (
            record.seconds >= SHIFT_FROM_S or record.worker.shifts.filter(overlapping(period)).exists()
        )
        record.purpose = purpose or (Purpose.SHIFT if at_work and not recording.length_m else Purpose.WALK)
        if record.purpose == Purpose.SHIFT and not period:
            raise UnfitRecording(UNDATED)
        try:
            record.labelled_s = labelled_walking_s(recording, found)
            by_speed = Recording.Label.GPS if self.upload.options.get("by_gps") else Recording.Label.SPEED
            record.label = Recording.Label.LENGTH if recording.length_m else by_speed
        except UnfitRecording as error:
            has_tag = period and assignments_during(period).filter(worker=record.worker).exists()
            if recording.length_m or not (record.purpose == Purpose.SHIFT or has_tag):
                hint = "" if purpose or recording.length_m else " If it was made at work, hand it in as a shift."
                raise UnfitRecording(f"{error}{hint}") from error
            if record.purpose == Purpose.WALK:
                self.upload.notes.append(
                    "It has no usable GPS, so it counts once the tag's positions from that time are in."
                )

    def publish(self) -> None:
        """The same recording again replaces the first, which may have had another length or start."""
        record = self.record
        earlier = list(record.worker.recordings.filter(fingerprint=record.fingerprint).defer("data"))
        self.upload.new, self.upload.repeated = 1 - len(earlier), len(earlier)
        if not record.has_gravity:
            self.upload.notes.append("Gravity was removed from this log, which makes it a little less accurate.")
        if self.doubt:
            self.upload.notes.append(f"The base model finds it unreliable. {self.doubt}")
        replaced = record.worker.uploads.filter(sha256__in=[each.upload.sha256 for each in earlier]).in_force()
        replaced.exclude(sha256=self.upload.sha256, options=self.upload.options).update(undone_at=timezone.now())
        Recording.objects.filter(pk__in=[each.pk for each in earlier]).delete()
        record.save()
        if [_content(each) for each in earlier] == [_content(record)]:
            intend(record.worker.shifts.only("pk"))  # they are measured again, to the same figures
        recordings_changed(self.site, [record, *earlier])

    def undo(self) -> None:
        records = Recording.objects.filter(upload=self.upload).defer("data")
        if heir := self.site.uploads.in_force().filter(worker=self.upload.worker, sha256=self.upload.sha256).first():
            records.update(upload=heir)
        gone = list(records)
        records.delete()
        expired.take_back(self.upload)
        recordings_changed(self.site, gone)


def recordings_changed(site: Site, records: list[Recording]) -> None:
    """Says that these recordings, which are one worker's, came, grew or went."""
    periods = [each.period.padded(timedelta(seconds=MAX_CLOCK_ERROR_S)) for each in records if each.period]
    inputs_changed(site, {each.worker_id: periods for each in records})


def _content(record: Recording) -> tuple[str, datetime | None, str]:
    return record.sha256, record.start, record.purpose

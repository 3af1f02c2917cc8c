"""Telling the kind of a file that came without one, from a page, a watched folder, the API or the command line."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, cast

from django.core.exceptions import ValidationError
from django.core.files import File

from warehouse.files.temporary import TemporaryFolder
from warehouse.readers.bundles import Bundle, bundle_of
from warehouse.readers.kinds import Recognition
from warehouse.readers.problems import BadFile, some_of
from warehouse.sites.models import Site
from warehouse.uploads import receiving, remembering
from warehouse.uploads.models import Upload

Kind = Upload.Kind
# Raw measurements need anchors, private zones must be known before positions are stored, a layout settles the unit of
# traces, and a list of workers says who the ids in other files are.
IMPORT_ORDER = (
    *(Kind.ANCHORS, Kind.ZONES, Kind.AISLES, Kind.LOCATIONS, Kind.WORKERS, Kind.ROSTER, Kind.ASSIGNMENTS),
    *(Kind.TRACES, Kind.JOBS, Kind.LABELLED_PATHS, Kind.PLAN, Kind.RECORDINGS, Kind.UNKNOWN),
)


@dataclass(frozen=True)
class RecognisedFile:
    file: File
    recognition: Recognition

    @property
    def kind(self) -> str:
        return self.recognition.kind or Kind.UNKNOWN

    @property
    def notes(self) -> list[str]:
        """Says how its kind was told, where its content alone left a doubt."""
        found = self.recognition
        return [f"It was taken for {found.kind} by {found.reason}."] if found.kind and found.reason else []


def bundle_on(site: Site, file: File) -> Bundle:
    """Columns for which the site remembers a reading are of that reading's kind. Raises BadFile."""
    name, content = receiving.name_of(file), cast(IO[bytes], file.file)
    bundle = bundle_of(content, name)
    if bundle.is_whole:
        part, remembered = bundle.parts[0], site.saved_mappings.values_list("kind", flat=True).distinct()
        kinds = [kind for kind in remembered if remembering.remembered_options(site, kind, content, name, {})]
        if len(kinds) == 1 and kinds != [part.recognition.kind]:
            part.recognition = Recognition(kinds[0], "what was remembered for these columns")
    return bundle


@contextmanager
def unpacked(bundle: Bundle, file: File) -> Iterator[list[RecognisedFile]]:
    """The file itself, or temporary files of one kind each."""
    if bundle.is_whole:
        yield [RecognisedFile(file, bundle.parts[0].recognition)]
        return
    with TemporaryFolder() as folder, ExitStack() as stack:
        found = []
        for number, part in enumerate(bundle.parts):
            copy = stack.enter_context((folder / str(number)).open("w+b"))
            name = part.write(copy, receiving.name_of(file))
            copy.flush()
            found.append(RecognisedFile(File(copy, name), part.recognition))
        yield found


def in_import_order(files: list[RecognisedFile]) -> list[RecognisedFile]:
    return sorted(files, key=lambda each: IMPORT_ORDER.index(each.kind))


def only_kind(site: Site, file: File) -> RecognisedFile:
    """For a caller that makes one upload of one file, and cannot ask. The error says what is unclear."""
    try:
        bundle = bundle_on(site, file)
    except BadFile as error:
        raise ValidationError({"file": str(error)}) from error
    first, *others = (part.recognition for part in bundle.parts)
    if not first.kind and not others:
        raise ValidationError({"kind": f"Its kind is not clear. {first.reason}"})
    if not bundle.is_whole:
        kinds = some_of({each.kind or "an unclear kind" for each in (first, *others)})
        raise ValidationError({"file": f"It is an archive of {kinds}, which must be unpacked first."})
    return RecognisedFile(file, first)

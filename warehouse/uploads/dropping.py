"""Taking all of a site's files at once. Each is imported, waits with a question, or is refused with its reason."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.core.files import File

from warehouse.accounts.models import User
from warehouse.readers.problems import BadFile, some_of
from warehouse.sites.models import Site
from warehouse.uploads import questions, receiving, recognising, trials
from warehouse.uploads.models import Upload
from warehouse.uploads.recognising import RecognisedFile

Kind = Upload.Kind
LEFT_OUT_NAMED = 5


@dataclass
class Sorted:
    """`problems` are sentences about files that are refused, and `left_out` about members of archives."""

    files: list[RecognisedFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def sort_files(site: Site, files: Iterable[File], stack: ExitStack) -> Sorted:
    """Recognises and unpacks them, in the order in which to import them. Unpacked files last as long as `stack`."""
    found = Sorted()
    for file in files:
        name = receiving.name_of(file)
        try:
            receiving.check_size(file)
            bundle = recognising.bundle_on(site, file)
            found.files += stack.enter_context(recognising.unpacked(bundle, file))
        except (BadFile, ValidationError) as error:
            found.problems.append(_about(name, error))
            continue
        found.left_out += [f"Left out of {name} is {each}" for each in bundle.left_out[:LEFT_OUT_NAMED]]
        if more := [each.partition(": ")[0] for each in bundle.left_out[LEFT_OUT_NAMED:]]:
            found.left_out.append(f"Also left out of {name}: {some_of(more)}.")
    found.files = recognising.in_import_order(found.files)
    return found


def take_files(site: Site, files: Iterable[File], user: User | None) -> Sorted:
    """Imports start once all files are stored, so that an analysis follows the last of them and not the first."""
    ready = []
    with ExitStack() as stack:
        found = sort_files(site, files, stack)
        for each in found.files:
            try:
                upload = _receive(site, each, user)
            except ValidationError as error:
                found.problems.append(_about(receiving.name_of(each.file), error))
                continue
            if upload.kind == Kind.UNKNOWN:
                questions.ask_for_kind(upload, each.recognition)
            elif upload.kind != Kind.PLAN:  # which waits for its scale
                ready.append(upload)
    trials.import_unless_surprising(ready)
    return found


def _receive(site: Site, found: RecognisedFile, user: User | None) -> Upload:
    if found.kind == Kind.RECORDINGS:
        raise ValidationError("This is a phone's recording. Upload it for its worker, under Accuracy, Phones.")
    return receiving.receive(site, found.kind, found.file, {}, user=user, held=True, notes=found.notes)


def _about(name: str, error: BadFile | ValidationError) -> str:
    text = " ".join(error.messages) if isinstance(error, ValidationError) else str(error)
    return text if text.startswith(name) else f"{name}: {text}"

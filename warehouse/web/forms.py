"""What the pages' forms share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from warehouse.periods import ALWAYS


class Renderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


class TimeInput(forms.TimeInput):
    input_type = "time"

    def __init__(self, **options: Any) -> None:
        super().__init__(format="%H:%M", **options)


class DateTimeInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def format_value(self, value: Any) -> str | None:
        """Seconds only where there are some, since the browser then asks for them."""
        if not isinstance(value, datetime):
            return super().format_value(value)
        return value.isoformat(timespec="seconds" if value.second else "minutes")


class DateInput(forms.DateInput):
    input_type = "date"


class DateField(forms.DateField):
    widget = DateInput
    input_formats = ["%Y-%m-%d"]
    default_validators = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(ALWAYS.end.date())]


def searched(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()


def posted(request: HttpRequest, button: str = "") -> Any:
    """The data to bind a form to. Where a page has several forms, `button` names this one's."""
    return request.POST if request.method == "POST" and (not button or button in request.POST) else None


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """Returns the form's cleaned data, or raises a ValidationError whose messages name their fields."""
    if not form.is_valid():
        raise ValidationError(
            {name: [f"{form[name].label}: {text}" for text in texts] for name, texts in form.errors.items()}
        )
    return form.cleaned_data


def accepted(form: forms.BaseForm, act: Callable[[], object]) -> bool:
    """Runs `act` if the form is valid, and says whether all went well. A ValidationError goes to the form."""
    if form.is_valid():
        try:
            act()
        except ValidationError as error:
            form.add_error(None, error.messages)
    return form.is_valid()


def refuse(request: HttpRequest, reason: str) -> None:
    """Says on the next page why nothing was done, and keeps the request out of the access log."""
    messages.error(request, reason)
    request.refused = True  # type: ignore[attr-defined]


@contextmanager
def reporting(request: HttpRequest, success: str) -> Iterator[None]:
    """Adds a success message, or refuses the request if the block raises ValidationError."""
    try:
        yield
    except ValidationError as error:
        refuse(request, " ".join(error.messages))
    else:
        messages.success(request, success)  # an empty one is dropped

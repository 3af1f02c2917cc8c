"""Edits that write only what their user changed, by comparing what was shown, what was typed and what is stored."""

import json
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.datastructures import MultiValueDict
from django.utils.formats import date_format
from django.utils.html import format_html

from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.shift_log import logged_transaction

SHOWN = "shown"


@dataclass
class Merge:
    edits: dict[str, Any] = field(default_factory=dict)  # what this user changed, with the typed value
    conflicts: dict[str, Any] = field(default_factory=dict)  # those that someone else changed too, with their value


def three_way(
    shown: Mapping[str, Any],
    typed: Mapping[str, Any],
    stored: Mapping[str, Any],
    same: Callable[[Any, Any], bool] = operator.eq,
) -> Merge:
    """Compares fields, cells or whole rows by key. A key that is not stored has the value None."""
    merge = Merge()
    for key, value in typed.items():
        now = stored.get(key)
        before = shown.get(key, now)
        if not same(value, before) and not same(value, now):
            merge.edits[key] = value
            if not same(before, now):
                merge.conflicts[key] = now
    return merge


def shown_input(values: Mapping[str, Any], name: str = SHOWN) -> str:
    """The hidden input by which a page tells what it showed."""
    return format_html('<input type="hidden" name="{}" value="{}">', name, json.dumps(values))


def shown_values(data: Mapping[str, Any], name: str = SHOWN) -> dict[str, Any]:
    """What `shown_input` held. Without it, the sender is taken to have seen what is stored now."""
    with suppress(ValueError):
        if isinstance(values := json.loads(data.get(name, "")), dict):
            return values
    return {}


def conflict_message(theirs: object) -> str:
    return f"Someone else has changed this to “{theirs}” since you opened the page. Save again to replace that."


@contextmanager
def locked(site: Site) -> Iterator[None]:
    """A transaction in which no other edit of the site comes between reading a record and writing it."""
    with logged_transaction():
        site.lock()
        yield


def edit_page(page: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Runs a page's POST in `locked`."""

    @wraps(page)
    def view(request: HttpRequest, viewer: Viewer, **arguments: Any) -> HttpResponse:
        if request.method != "POST":
            return page(request, viewer, **arguments)
        with locked(viewer.site):
            return page(request, viewer, **arguments)

    return view


class EditForm(forms.BaseForm):
    """A mixin for a form whose `initial` or `instance` is what is stored now.

    A field that its user left alone takes the stored value, even if that is newer than the page. One that both they
    and someone else changed is an error, which a second submission overrides.
    """

    not_stored: Collection[str] = ()  # fields that say how to save, such as a date from which a change holds
    _edited: Collection[str] = ()

    @property
    def edits(self) -> dict[str, Any]:
        """The cleaned values of the fields that this user changed."""
        return {name: value for name, value in self.cleaned_data.items() if name in self._edited}

    def shown_input(self) -> str:
        return shown_input(self._stored(), self.add_prefix(SHOWN))

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else {}
        super().full_clean()
        for name, theirs in conflicts.items():
            self.add_error(name, ValidationError(conflict_message(_in_words(self.fields[name], theirs)), "conflict"))

    def _post_clean(self) -> None:
        """Keeps untouched fields off a model instance, since their text may be a rounded value."""
        cleaned = self.cleaned_data
        if hasattr(self, "instance") and not self.instance._state.adding:
            untouched = self._stored().keys() - self._edited
            self.cleaned_data = {name: value for name, value in cleaned.items() if name not in untouched}
        super()._post_clean()  # type: ignore[misc]
        self.cleaned_data = {name: value for name, value in cleaned.items() if name not in self.errors}

    def _stored(self) -> dict[str, Any]:
        return {
            name: _as_text(each, each.prepare_value(self.get_initial_for_field(each, name)))
            for name, each in self.fields.items()
            if name not in self.not_stored and not each.disabled and not isinstance(each, forms.FileField)
        }

    def _merge(self) -> dict[str, Any]:
        """Puts the stored values in place of those that the user left alone, and returns the conflicts."""
        shown, stored = shown_values(self.data, self.add_prefix(SHOWN)), self._stored()
        data: Any = self.data.copy()  # type: ignore[attr-defined]
        conflicts: dict[str, Any] = {}
        self._edited = set()
        for name, now in stored.items():
            each = self.fields[name]
            merge = three_way(shown, {name: _as_text(each, self[name].data)}, stored, _comparison(each))
            conflicts |= merge.conflicts
            if merge.edits:
                self._edited.add(name)
            elif isinstance(data, MultiValueDict) and isinstance(now, list):
                data.setlist(self.add_prefix(name), now)
            else:
                data[self.add_prefix(name)] = now
        self.data = data
        return conflicts


def _as_text(field: forms.Field, value: Any) -> str | list[str]:
    """A value as a browser sends it back."""
    if isinstance(field.widget, forms.CheckboxInput):
        return "on" if value else ""
    text: Any = field.widget.format_value(value)
    if getattr(field.widget, "allow_multiple_selected", False):
        return sorted(text)
    if isinstance(text, list):
        text = text[0] if text else ""
    return str(text or "").replace("\r\n", "\n")


def _comparison(field: forms.Field) -> Callable[[Any, Any], bool]:
    """Says whether two texts mean the same in this field, as 1.5 and 1.50 do."""

    def same(one: Any, other: Any) -> bool:
        if one != other and isinstance(one, str) and isinstance(other, str):
            with suppress(ValidationError):
                return field.to_python(one) == field.to_python(other)
        return one == other

    return same


def _in_words(field: forms.Field, text: str | list[str]) -> str:
    if isinstance(field.widget, forms.CheckboxInput):
        return "ticked" if text else "not ticked"
    if isinstance(field, forms.DateTimeField) and text:
        return date_format(datetime.fromisoformat(str(text)), "j M Y, H:i")
    labels = {str(value): str(label) for value, label in getattr(field, "choices", ()) if value != ""}
    values = text if isinstance(text, list) else [text]
    return ", ".join(labels.get(value, value) for value in values) or "nothing"

"""Everything in the database, with what is packed unpacked."""

import io

import polars as pl
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db.models import BinaryField

from warehouse.traces import blocks
from warehouse.traces.models import TraceBlock


def unpacked(data):
    return pl.read_parquet(io.BytesIO(data)).to_dicts() if data.startswith(b"PAR1") else data


def every_row():
    """By model and primary key."""
    found = {}
    for model in apps.get_models(include_auto_created=True):
        for record in model._base_manager.all():
            row = {field.attname: getattr(record, field.attname) for field in model._meta.concrete_fields}
            for field in model._meta.concrete_fields:
                if isinstance(field, BinaryField) and row[field.name] is not None:
                    row[field.name] = unpacked(bytes(row[field.name]))
            if model is Session:
                row["session_data"] = record.get_decoded()
            if model is TraceBlock:
                row["data"] = blocks.decode(record).collect().to_dicts()
            found[model._meta.label, record.pk] = str(row)
    return found


def tables_with(*texts):
    return {(table, text) for (table, _), row in every_row().items() for text in texts if text.lower() in row.lower()}

"""One shape for every error of the API."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, ValidationError
from drf_standardized_errors.handler import ExceptionHandler
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.serializers import as_serializer_error
from rest_framework.views import APIView

from warehouse.traces.blocks import DamagedBlock


class Handler(ExceptionHandler):
    def convert_known_exceptions(self, exc: Exception) -> Exception:
        if isinstance(exc, ValidationError):
            errors = as_serializer_error(exc)
            return exceptions.ValidationError(
                {key.replace("__all__", "non_field_errors"): errors[key] for key in errors}
            )
        if isinstance(exc, RequestDataTooBig):
            return exceptions.ParseError("The body is too large. Send files as multipart/form-data to uploads/.")
        if isinstance(exc, OverflowError):
            return exceptions.ValidationError("A date or a number is out of range.")
        if isinstance(exc, DamagedBlock):
            return exceptions.APIException(str(exc), "damaged_block")
        return super().convert_known_exceptions(exc)


class NoSuchAddress(APIView):
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise exceptions.NotFound("There is no such address. They are listed at /api/v1/docs/.")


class TooLarge(exceptions.APIException):
    status_code, default_code = 413, "too_large"

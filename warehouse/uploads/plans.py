"""Importing a floor plan: an image, and where it lies on its floor."""

import base64
import cmath
import io
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Self

import numpy as np
from django.core.files.base import ContentFile
from django.db.models.fields.files import FieldFile
from PIL import Image, ImageOps

from warehouse.floors.models import Floor, FloorPlan, with_twin
from warehouse.layouts.following import correction_of
from warehouse.readers.problems import BadFile, some_of
from warehouse.runs.lease import Lease
from warehouse.traces.frames import Similarity
from warehouse.uploads import receiving
from warehouse.uploads.importers import Importer
from warehouse.uploads.models import Upload

PLAN_FORMATS = ("PNG", "JPEG", "WEBP")
MAX_PLAN_PIXELS = 50_000_000
TURNED_SIDE_PX, PREVIEW_SIDE_PX = 4800, 1600  # the first stays within the limit at any angle
TRANSPOSES = {"x": Image.Transpose.FLIP_LEFT_RIGHT, "y": Image.Transpose.FLIP_TOP_BOTTOM}


@dataclass(frozen=True)
class Placement:
    """An image's width on the floor, and its lower left corner, about which it is turned anticlockwise.

    Before that, a `flip` of "x" swaps its left and right, and one of "y" its top and bottom.
    """

    width_m: float
    corner_m: complex = 0j
    rotation_deg: float = 0
    flip: str = ""

    @classmethod
    def given(cls, options: Mapping[str, float], rotation_deg: float = 0, flip: str = "") -> Self:
        if not options.get("plan_width_m"):
            raise BadFile(
                "A floor plan needs its scale. Give the width, in metres, that the whole image covers.",
                option="plan_width_m",
            )
        corner_m = complex(options.get("plan_left_m", 0), options.get("plan_bottom_m", 0))
        return cls(options["plan_width_m"], corner_m, rotation_deg, flip)

    @property
    def options(self) -> dict[str, float | str]:
        corner = {"plan_left_m": self.corner_m.real, "plan_bottom_m": self.corner_m.imag}
        return {"plan_width_m": self.width_m, **corner, "rotation_deg": self.rotation_deg, "flip": self.flip}

    def on_floor(self, pixel: complex, size_px: tuple[int, int]) -> complex:
        """Pixels count from the image's upper left corner, as image viewers show them."""
        from_corner_px = complex(
            size_px[0] - pixel.real if self.flip == "x" else pixel.real,
            pixel.imag if self.flip == "y" else size_px[1] - pixel.imag,
        )
        return self.corner_m + from_corner_px * cmath.rect(self.width_m / size_px[0], math.radians(self.rotation_deg))

    def bounds(self, size_px: tuple[int, int]) -> FloorPlan:
        """The upright rectangle that the turned image fills, as an unsaved plan."""
        corners = [self.on_floor(complex(x, y), size_px) for x in (0, size_px[0]) for y in (0, size_px[1])]
        return FloorPlan.around(np.array(corners))


@contextmanager
def _opened(stored: FieldFile) -> Iterator[Image.Image]:
    too_large = BadFile(f"The floor plan has over {MAX_PLAN_PIXELS // 10**6} megapixels. Scale it down.")
    try:
        with stored.storage.open(str(stored.name)) as file, Image.open(file, formats=PLAN_FORMATS) as image:
            if image.width * image.height > MAX_PLAN_PIXELS:
                raise too_large
            # Browsers turn a photograph upright, so its sides are measured likewise.
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError) as error:
        raise BadFile("The floor plan is not a whole PNG, JPEG or WebP image. Save it as one.") from error


def placed_plan(upload: Upload, stored: FieldFile, placement: Placement) -> FloorPlan:
    """Where the image lies. The plan is unsaved, and has no floor yet."""
    with _opened(stored) as image:
        plan = placement.bounds(image.size)
        plan.content_type = "image/jpeg" if image.format == "MPO" else Image.MIME[str(image.format)]
    plan.site, plan.upload = upload.site, upload
    return plan


def reduced(stored: FieldFile, side_px: int = PREVIEW_SIDE_PX) -> tuple[Image.Image, tuple[int, int]]:
    """A copy of the image that is at most so large, and the size of the original."""
    with _opened(stored) as image:
        small, size_px = image.convert("RGBA"), image.size
    small.thumbnail((side_px, side_px))
    return small, size_px


def as_webp(image: Image.Image, rotation_deg: float = 0, flip: str = "") -> bytes:
    flipped = image.transpose(TRANSPOSES[flip]) if flip else image
    turned = flipped.rotate(rotation_deg, Image.Resampling.BICUBIC, expand=True)
    turned.save(packed := io.BytesIO(), "WEBP", quality=90, method=0)
    return packed.getvalue()


def as_address(image: Image.Image, rotation_deg: float = 0, flip: str = "") -> str:
    """For a preview, since a plan is served only once it is imported."""
    return f"data:image/webp;base64,{base64.b64encode(as_webp(image, rotation_deg, flip)).decode()}"


class PlanImporter(Importer):
    """The latest plan of a floor counts, so undoing one brings back the one before."""

    def prepare(self, file: IO[bytes], lease: Lease) -> None:
        upload, rotation_deg, flip = self.upload, self.options.rotation_deg % 360, self.options.flip
        self.plan = placed_plan(upload, upload.file, Placement.given(upload.options, rotation_deg, flip))
        self.floor_code = self._floor_code()
        if rotation_deg or flip:  # charts can only show an upright image
            image = as_webp(reduced(upload.file, TURNED_SIDE_PX)[0], rotation_deg, flip)
            self.plan.content_type = "image/webp"
        else:
            image = file.read()
        upload.plan = receiving.store_file(ContentFile(image))

    def _floor_code(self) -> str:
        codes = list(self.site.floors.values_list("code", flat=True))
        if self.options.floor or not codes:
            return self.options.floor
        if len(codes) > 1 and "" not in codes:
            raise BadFile(f"The site has several floors ({some_of(codes)}). Say which the plan shows.", option="floor")
        return codes[0]

    def publish(self) -> None:
        self.plan.floor = Floor.objects.get_or_create(site=self.site, code=self.floor_code)[0]
        if correction_of(with_twin(self.plan.floor)) != Similarity():
            self.plan.follows_traces = False  # it was laid under traces that lie on the map already
        self.plan.save()
        self.upload.new = 1

    def undo(self) -> None:
        FloorPlan.objects.filter(upload=self.upload).delete()
        self.upload.plan.delete()

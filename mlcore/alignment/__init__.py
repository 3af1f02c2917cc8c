"""Works out a site from its traces and its WMS: the clock, the wearers, the bins, the aisles and the frame."""

from mlcore.alignment.aligning import align
from mlcore.alignment.findings import (
    AisleNetwork,
    Alignment,
    BinPlace,
    Clock,
    ClockPeriod,
    DropOffPlace,
    Frame,
    FrameShift,
    MisplacedBin,
    Unlinked,
    Wearing,
)
from mlcore.alignment.frames import find_frame_shifts, fit_frames
from mlcore.alignment.inputs import Confirmations, TagTrace

__all__ = [
    "AisleNetwork",
    "Alignment",
    "BinPlace",
    "Clock",
    "ClockPeriod",
    "Confirmations",
    "DropOffPlace",
    "Frame",
    "FrameShift",
    "MisplacedBin",
    "TagTrace",
    "Unlinked",
    "Wearing",
    "align",
    "find_frame_shifts",
    "fit_frames",
]

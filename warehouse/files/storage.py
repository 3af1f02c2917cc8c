"""Django's Storage on the database, which is all that web and worker processes share."""

import io
from typing import Any

import zstandard
from django.core.files import File
from django.core.files.storage import Storage
from django.db import OperationalError, connection
from django.db.models import Sum
from django.utils.deconstruct import deconstructible

from warehouse.ahead import ahead
from warehouse.files.models import Chunk
from warehouse.files.space import is_disk_full

# Each is written and deleted by itself, so that a large file never holds SQLite's one writer for long.
# Those of a larger file are compressed, where that makes them shorter than their `size`.
CHUNK_BYTES = 8 << 20


@deconstructible
class DatabaseStorage(Storage):
    def _save(self, name: str, content: File) -> str:
        offset, packer, large = 0, zstandard.ZstdCompressor(1, threads=2), content.size > CHUNK_BYTES

        def packed(data: bytes) -> tuple[int, bytes]:
            return len(data), min(data, packer.compress(data), key=len) if large else data

        content.seek(0)
        parts = iter(lambda: content.read(CHUNK_BYTES), b"") if content.size else [b""]
        try:
            for size, data in ahead(packed, parts):
                Chunk.objects.create(name=name, offset=offset, size=size, data=data)
                offset += size
        except (OperationalError, OSError) as error:
            if is_disk_full(error) and not connection.in_atomic_block:  # else the rollback frees the space
                self.delete(name)
            raise
        return name

    def _open(self, name: str, mode: str = "rb") -> File:
        return File(io.BufferedReader(_ChunkReader(name, self.size(name))), name)

    def exists(self, name: str) -> bool:
        return Chunk.objects.filter(name=name).exists()

    def size(self, name: str) -> int:
        size = Chunk.objects.filter(name=name).aggregate(total=Sum("size"))["total"]
        if size is None:
            raise FileNotFoundError(name)
        return size

    def delete(self, name: str) -> None:
        for pk in Chunk.objects.filter(name=name).order_by("-offset").values_list("pk", flat=True):
            Chunk.objects.filter(pk=pk).delete()


class _ChunkReader(io.RawIOBase):
    def __init__(self, name: str, size: int) -> None:
        self.name, self.size = name, size
        self._position = self._loaded_at = 0
        self._loaded = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self.size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self.size:
            return 0
        if not 0 <= self._position - self._loaded_at < len(self._loaded):
            chunk = Chunk.objects.filter(name=self.name, offset__lte=self._position).latest("offset")
            packed = self.size > CHUNK_BYTES and len(chunk.data) < chunk.size
            data = zstandard.decompress(chunk.data) if packed else chunk.data
            self._loaded_at, self._loaded = chunk.offset, memoryview(data).cast("B")
        part = self._loaded[self._position - self._loaded_at :][: len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

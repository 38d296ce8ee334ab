"""streak.Archive."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from streak import _core
from streak._array import Array
from streak._errors import ArgumentError, naming
from streak._options import Options, Path
from streak._stored import Stored

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Archive(Mapping[str, Array]):
    """The arrays in a zip or an .npz, by their names: a/b for the member a/b.npy.strk, a/b.npy or a/b.png.

    It holds one descriptor. Any number of threads and forked processes may use it, and it pickles as its path.
    """

    __module__ = "streak"
    # Comparing two as mappings would open all their arrays.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, path: Path, **options: Unpack[Options]) -> None:
        self._path, self._options = os.fsdecode(path), options
        self._whole_path = str(pathlib.Path(self._path).absolute())  # A worker may start elsewhere.
        with naming(self._path):
            self._core: _core.Archive | None = _core.Archive(path)
        self._names = self._core.names()

    @property
    def _open(self) -> _core.Archive:
        if self._core is None:
            raise ArgumentError(f"{self._path}: the archive is closed")
        return self._core

    def _find(self, name: object) -> int | None:
        return self._open.find(name.encode(errors="surrogateescape")) if isinstance(name, str) else None

    def __getitem__(self, name: str) -> Array:
        index = self._find(name)
        if index is None:
            raise KeyError(name)
        subject = f"{self._path}/{name}"
        with naming(subject):
            stored = Stored(self._open.array(index, self._options), self._options, subject)
        return object.__new__(Array)._place(stored, None)

    def __contains__(self, name: object) -> bool:
        return self._find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<streak.Archive {self._path!r} of {len(self)} arrays>"

    def __getstate__(self) -> tuple[str, Options]:
        return self._whole_path, self._options

    def __setstate__(self, state: tuple[str, Options]) -> None:
        Archive.__init__(self, state[0], **state[1])

    def close(self) -> None:
        """The arrays that it has given stay usable."""
        self._core = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

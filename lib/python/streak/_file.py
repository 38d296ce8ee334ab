"""streak.open."""

from __future__ import annotations

import atexit
import builtins
import errno
import io
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING, Any

from streak import _core
from streak._errors import ArgumentError, Error, FileError, naming
from streak._options import Options, Path, check_output

if TYPE_CHECKING:
    from typing_extensions import Unpack

_STREAM_SIZE = 64 << 20  # Whole frames of every size that a level has, and enough of them for many threads.
_READ_SIZE = 64 << 10
_SYNC_WORD = b"\xd3TRK"  # Every stream starts with it.

_has_crashed = False


@atexit.register
def _note_crash() -> None:
    """Python then closes the files that are left, also those of a program that an exception has ended."""
    global _has_crashed
    _has_crashed = hasattr(sys, "last_value") and not hasattr(sys, "ps1")


class _Source:
    """The rest of a file, for any thread to read. Our own is read by its descriptor, whose offset forks share."""

    def __init__(self, file: IO[bytes], is_own: bool) -> None:
        self._file, self._is_own = file, is_own
        self._lock = threading.Lock()
        self._start = file.tell()
        file.seek(0, io.SEEK_END)
        self._version = self._find_version()  # After the seek, which writes what the file had held back.
        self.size = max(file.tell() - self._start, 0)

    def read_at(self, offset: int, size: int) -> bytes:
        data = b""
        while len(data) < size and (more := self._read_some(self._start + offset + len(data), size - len(data))):
            data += more
        if self._find_version() != self._version:
            raise Error("the file has changed since it was opened")
        return data

    def _find_version(self) -> tuple[int, int] | None:
        """What a write would change, if it is a file of the system's."""
        if not isinstance(getattr(self._file, "raw", self._file), io.FileIO):
            return None
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def _read_some(self, position: int, size: int) -> bytes:
        if self._is_own:
            return os.pread(self._file.fileno(), size, position)
        with self._lock:
            self._file.seek(position)
            return self._file.read(size)


class _Reader(io.RawIOBase):
    def __init__(self, file: IO[bytes], name: str | None, owned: ExitStack, options: Options) -> None:
        self._owned = ExitStack()
        self._name, self._options, self._position = name, options, 0
        self.name, self.mode = getattr(file, "name", ""), "rb"
        is_own = name is not None or not file.seekable()
        if not file.seekable():  # The sizes are at the end.
            spool = owned.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, spool)
            spool.seek(0)
            file = spool
        source = _Source(file, is_own)
        with naming(name):
            self._reader = _core.Reader(source.read_at, source.size, options)
        self._owned = owned.pop_all()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise ArgumentError(f"whence is {whence}, not 0, 1 or 2")
        position = offset + (0, self._position, self._reader.size)[whence]
        if position < 0:
            raise ArgumentError(f"negative seek position {position}")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        with naming(self._name):
            size = self._reader.read(min(self._position, self._reader.size), buffer)
        self._position += size
        return size

    def readall(self) -> bytes:
        start = min(self._position, self._reader.size)
        with naming(self._name):
            check_output(self._reader.size - start, self._options)
            rest = self._reader.read_rest(start)
        self._position += len(rest)
        return rest

    def close(self) -> None:
        with self._owned:
            super().close()


class _Writer(io.BufferedIOBase):
    """Joined streams are one file. Each flush ends one, so that what has been written can be read.

    While any bytes are held back, the file ends in the start of the next stream. So it never passes for whole then.
    It is left so if an exception ends the writing, unless that would spoil a file that was whole before.
    """

    def __init__(self, file: IO[bytes], owned: ExitStack, options: dict[str, object], appends: bool) -> None:
        self._appends, self._is_interrupted = appends, False
        self._file, self._options, self._owned = file, options, owned.pop_all()
        self.name, self.mode = getattr(file, "name", ""), "wb"
        self._lock = threading.RLock()
        self._pending = bytearray()
        self._encoded = 0  # Of the plain bytes.
        self._is_in_stream = False
        self._failure: BaseException | None = None

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._encoded + len(self._pending)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Only forwards, by writing zeros, as gzip does."""
        if whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise ArgumentError(f"whence is {whence}, not 0, 1 or 2")
        gap = offset - (self.tell() if whence == io.SEEK_SET else 0)
        if gap < 0:
            raise io.UnsupportedOperation("cannot seek backwards while writing")
        while gap > 0:
            gap -= self.write(bytes(min(gap, _STREAM_SIZE)))
        return self.tell()

    def write(self, data: Any) -> int:
        if self.closed:
            raise ValueError("write to a closed file")
        view = memoryview(data)
        rest = memoryview(view.tobytes()) if view.nbytes == 0 or not view.c_contiguous else view.cast("B")
        with self._lock:
            if self._failure or (rest and not self._is_in_stream):
                self._attempt(self._begin_stream)
            while rest:
                if len(self._pending) == _STREAM_SIZE:
                    self._attempt(self._end_stream, _SYNC_WORD)
                room = _STREAM_SIZE - len(self._pending)
                self._pending += rest[:room]
                rest = rest[room:]
        return view.nbytes

    def _attempt(self, step: Callable[..., object], *arguments: object) -> None:
        """After a failure, nobody knows how much has reached the file. So all later calls fail too."""
        if self._failure:
            raise FileError(f"the file is not whole, since a write has failed: {self._failure!r}") from self._failure
        try:
            step(*arguments)
        except BaseException as failure:
            self._failure = failure
            raise

    def _begin_stream(self) -> None:
        self._put(_SYNC_WORD)
        self._is_in_stream = True

    def _end_stream(self, following: bytes = b"") -> None:
        stream = _core.compress(self._pending, self._options)
        self._put(stream[len(_SYNC_WORD) * self._is_in_stream :] + following)
        self._encoded += len(self._pending)
        self._pending = bytearray()
        self._is_in_stream = bool(following)

    def _put(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            written = self._file.write(rest)  # A raw file may take only some.
            if written is None and isinstance(self._file, io.RawIOBase):
                raise BlockingIOError(errno.EAGAIN, "the file does not block, and is full")
            rest = rest[len(rest) if written is None else written :]
        self._file.flush()

    def flush(self) -> None:
        super().flush()
        with self._lock:
            self._attempt(self._end_stream if self._is_in_stream else self._file.flush)

    def close(self) -> None:
        if self.closed:
            return
        with self._lock, self._owned:
            try:
                if (self._is_interrupted or _has_crashed) and not self._appends and not self._failure:
                    self._attempt(self._end_stream, _SYNC_WORD)
                    self._is_in_stream = False  # So that no flush ends it.
                elif self.tell() == 0:  # No bytes have a stream, too.
                    self._attempt(self._end_stream)
            finally:
                super().close()

    def note_exit(self, exception: BaseException | None) -> None:
        self._is_interrupted = exception is not None and not isinstance(exception, SystemExit | GeneratorExit)

    def __exit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        self.note_exit(exception)
        self.close()


class _TextWriter(io.TextIOWrapper):
    def __init__(self, binary: Any, encoding: str | None, errors: str | None, newline: str | None) -> None:
        super().__init__(binary, encoding, errors, newline, write_through=True)  # Only `binary` holds bytes back.
        self._binary = binary

    def __exit__(self, kind: object, exception: BaseException | None, traceback: object) -> None:
        self._binary.note_exit(exception)
        self.close()


def _check_for_writing(path: Path, action: str) -> None:
    _core.check_name(path)
    # Streams after one that is cut short could not be read.
    if action == "a" and os.path.isfile(path) and os.path.getsize(path) > 0 and os.access(path, os.R_OK):
        open(path).close()


def open(
    file: Path | IO[bytes],
    mode: str = "rb",
    level: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[Options],
) -> IO[Any]:
    """Opens a .strk file as gzip.open does: with "r", "w", "x" or "a", and "b" or "t". Seeking decodes nothing.

    A file object is read or written from where it stands, and stays open. `max_output` limits a read() of all the rest.
    """
    action, kind = mode[:1], mode[1:]
    if action not in ("r", "w", "x", "a") or kind not in ("", "b", "t"):
        raise ArgumentError(f"the mode is {mode!r}, not one of r, w, x and a, with b or t")
    if kind != "t" and (encoding, errors, newline) != (None, None, None):
        raise ArgumentError("encoding, errors and newline are for text modes")
    if action == "r" and level is not None:
        raise TypeError("a level is for writing")
    keywords: dict[str, object] = {**options} if level is None else {"level": level, **options}
    _core.check_options(keywords)  # Before a file is cut off.
    if kind == "t":
        encoding = io.text_encoding(encoding)
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)

    with ExitStack() as owned:
        name = None
        if isinstance(file, str | bytes | os.PathLike):
            name = os.fsdecode(file)
            if action != "r":
                _check_for_writing(file, action)
            file = owned.enter_context(builtins.open(file, action + "b"))
        elif not hasattr(file, "read" if action == "r" else "write"):
            raise TypeError(f"file must be a path or a binary file, not {type(file).__name__}")
        binary: Any
        if action == "r":
            binary = io.BufferedReader(_Reader(file, name, owned, options), _READ_SIZE)
        else:
            binary = _Writer(file, owned, keywords, appends=action == "a")
    text_type = io.TextIOWrapper if action == "r" else _TextWriter
    opened: IO[Any] = text_type(binary, encoding, errors, newline) if kind == "t" else binary
    return opened

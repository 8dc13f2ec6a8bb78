"""The rows of a CSV or TSV file, with their line numbers."""

import csv
import gzip
import io
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from clv_tasks.errors import ClvError
from clv_tasks.inputs.limits import MAX_LINE_CHARACTERS

SEPARATORS = (",", ";", "\t", "|")
_CHUNK_BYTES = 1 << 16

Rows = Generator[tuple[int, list[str]], None, None]


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def _open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeDecodeError):
        raise ClvError(f"{path.name} is damaged or cut short. Export it again.") from None


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[tuple[Iterator[str], str]]:
    """Chunks of text, and their encoding's name. Undecodable bytes become lone surrogates."""
    with _open_bytes(path) as file:
        chunks = iter(lambda: file.read(_CHUNK_BYTES), b"")
        text, used = webencodings.iter_decode(chunks, encoding, errors="surrogateescape")
        yield text, used.name


def has_undecoded_bytes(text: str) -> bool:
    return any("\ud800" <= character <= "\udfff" for character in text)


def has_short_lines(path: Path) -> bool:
    """DuckDB silently drops a line that outgrows its buffer, so it must never meet one."""
    half = MAX_LINE_CHARACTERS // 2
    with _open_bytes(path) as file:
        chunks = iter(lambda: file.read(half), b"")
        return all(len(chunk) < half or b"\n" in chunk or b"\r" in chunk for chunk in chunks)


def text_rows(path: Path, encoding: str, separator: str, strict: bool = True) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    with open_text(path, encoding) as (text, _):
        reader = csv.reader(
            _lines(text, path), delimiter=separator, skipinitialspace=True, strict=strict
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            if strict:
                raise ClvError(
                    f"{path.name}, line {line}: a quoted value is not closed properly. Add the "
                    'closing quote, and write a quote inside a value as two ("").'
                ) from None


def _lines(text: Iterator[str], path: Path) -> Iterator[str]:
    unfinished, count = "", 0
    for chunk in text:
        *lines, unfinished = io.StringIO(unfinished + chunk, newline="").readlines()
        # Only the first can have begun in an earlier chunk, so only it can be too long.
        if len(lines[0] if lines else unfinished) > MAX_LINE_CHARACTERS:
            raise ClvError(
                f"{path.name}, line {count + 1} is longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters. Export it as CSV, one row a line."
            )
        count += len(lines)
        yield from lines
    if unfinished:
        yield unfinished

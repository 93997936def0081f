"""Fetches F1DB's archive, and reads its YAML files without unpacking it."""

import gzip
import re
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from recall.core.errors import RecallError

COMMIT = "6a5845b840e68d53400f3e8db97b55c3ad2fab52"
ARCHIVE_URL = f"https://github.com/f1db/f1db/archive/{COMMIT}.tar.gz"

# The data is 4 MB packed and 57 MB unpacked, in 17,000 entries, none over 100 kB. The repository holds more than data.
MAX_ARCHIVE_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ENTRIES = 100_000
MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 20

Record = dict[str, str]
"""A YAML mapping's plain values, as written. An empty value is left out."""

_GZIP_START = b"\x1f\x8b"
_DATA_FILE = re.compile(r"(?:\./)?(?:[^/]+/)?src/data/(.+)\.yml")


def download(target: Path, url: str = ARCHIVE_URL, progress: Callable[[int, int], None] = lambda *_: None) -> None:
    """Save the archive as `target`, whole or not at all. Raises `download_failed`.

    `progress` is given the bytes so far and the total, which is 0 when the server does not state it.
    """
    import httpx2

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as staging:
            partial = Path(staging, target.name)
            _fetch(url, partial, progress)
            # A proxy's login page, or a body that ended early with no stated length, must not stay in the cache.
            _check_gzip(url, partial)
            partial.replace(target)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        raise _download_failed(url, str(error) or type(error).__name__) from error


def _fetch(url: str, path: Path, progress: Callable[[int, int], None]) -> None:
    import httpx2

    timeout, headers = httpx2.Timeout(60, connect=10), {"Accept-Encoding": "identity"}
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        if response.status_code != 200:
            raise _download_failed(url, f"the server answered with status {response.status_code}")
        done, total = 0, int(response.headers.get("Content-Length", 0))
        with path.open("wb") as file:
            for chunk in response.iter_raw():
                done += file.write(chunk)
                if max(done, total) > MAX_ARCHIVE_BYTES:
                    raise _download_failed(url, f"it is larger than {MAX_ARCHIVE_BYTES:,} bytes")
                progress(done, total)


def _check_gzip(url: str, path: Path) -> None:
    try:
        with gzip.open(path) as stream:
            if not _read_to_end(stream):
                raise _download_failed(url, "the server sent nothing")
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError) as error:
        raise _download_failed(url, "what the server sent is not a usable .tar.gz file") from error


def _download_failed(url: str, reason: str) -> RecallError:
    hint = f"Try again, or fetch {url} another way and pass it with --from FILE."
    return RecallError("download_failed", f"F1DB's archive could not be downloaded: {reason.rstrip('.')}.", hint)


def bad_archive(archive: Path, fault: str) -> RecallError:
    hint = f"Download {ARCHIVE_URL} and pass it, still packed, with --from FILE."
    return RecallError("bad_file", f"{archive} {fault}.", hint)


def read_records(archive: Path, wanted: re.Pattern[str]) -> dict[str, list[Record]]:
    """The records of each data file whose name, such as `drivers/jim-clark`, is wanted. Raises `bad_file`."""
    try:
        if archive.stat().st_size > MAX_ARCHIVE_BYTES:
            raise ValueError(f"it is larger than {MAX_ARCHIVE_BYTES:,} bytes")
        with archive.open("rb") as file:
            if not file.peek(2).startswith(_GZIP_START):
                raise bad_archive(archive, "is not a .tar.gz file")
            with gzip.GzipFile(fileobj=file) as stream:
                return {name: _records(name, text) for name, text in _data_files(stream, wanted)}
    except FileNotFoundError as error:
        raise bad_archive(archive, "does not exist") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise bad_archive(archive, "is cut off or damaged") from error
    except tarfile.TarError as error:
        raise bad_archive(archive, "is not a whole .tar.gz file") from error
    except OSError as error:
        raise bad_archive(archive, f"could not be read: {error.strerror}") from error
    except ValueError as error:
        raise bad_archive(archive, f"is not F1DB's archive: {error}") from error


def _data_files(stream: gzip.GzipFile, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        for count, entry in enumerate(tar, 1):
            if count > MAX_ENTRIES:
                raise ValueError(f"it has more than {MAX_ENTRIES:,} entries")
            _check_unpacked(entry.offset_data + entry.size)
            path = _DATA_FILE.fullmatch(entry.name)
            if path and wanted.fullmatch(path[1]) and entry.isfile() and (file := tar.extractfile(entry)):
                if entry.size > MAX_FILE_BYTES:
                    raise ValueError(f"{path[1]}.yml is larger than {MAX_FILE_BYTES:,} bytes")
                yield path[1], file.read()
    # tarfile takes a damaged header for the end. Only gzip's checksum, which comes last, shows that nothing is missing.
    _read_to_end(stream)


def _read_to_end(stream: gzip.GzipFile) -> int:
    while stream.read(1 << 20):
        _check_unpacked(stream.tell())
    return stream.tell()


def _check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")


def _records(name: str, text: bytes) -> list[Record]:
    """The file's one mapping, or its list of mappings, without anything nested in them."""
    import yaml

    # Events, because yaml.load() is slower, would read a time of 1:50.6 as 110.6, and recurses on nested input.
    records: list[Record] = []
    depth, record_depth, key = 0, 0, None
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.ScalarEvent) and records and depth == record_depth:
                if key is not None and event.value:
                    records[-1][key] = event.value
                key = event.value if key is None else None
            elif isinstance(event, yaml.CollectionStartEvent):
                depth, key = depth + 1, None
                if depth > MAX_DEPTH:
                    raise ValueError(f"{name}.yml has more than {MAX_DEPTH} levels of nesting")
                if isinstance(event, yaml.MappingStartEvent) and record_depth in (0, depth):
                    record_depth = depth
                    records.append({})
            elif isinstance(event, yaml.CollectionEndEvent | yaml.AliasEvent):
                depth, key = depth - isinstance(event, yaml.CollectionEndEvent), None
    except yaml.YAMLError as error:
        raise ValueError(f"{name}.yml is not valid YAML") from error
    return records

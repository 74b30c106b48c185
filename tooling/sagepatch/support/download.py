"""Fetch files over HTTP or from disk, with retries, resume, hashes and size limits."""

from __future__ import annotations

import base64
import errno
import hashlib
import http.client
import importlib.util
import os
import re
import shutil
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from sagepatch import __version__
from sagepatch.errors import BadInput, CheckFailed, MachineLacks, SagepatchError
from sagepatch.support.files import open_atomic, read_limited, short_hash
from sagepatch.support.progress import SILENT, Advance, Progress
from sagepatch.support.text import human_size

MAX_DOWNLOAD_BYTES = 4_000_000_000
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_USER_INFO = re.compile(r"(://)[^/\s]*@")
_QUERY_VALUE = re.compile(r"([?&](?!download=|raw=)[\w.%~-]+=)[^&#\s\"']+")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|!--)", re.IGNORECASE)
_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class Network:
    """How to reach servers."""

    timeout: float = 60
    """Seconds that a server may stay silent."""
    attempts: int = 4
    pause: float = 0.5
    """Seconds before the second attempt. It doubles each time."""
    proxy: str | None = None
    """None follows the system's settings, such as ``HTTPS_PROXY``."""


DEFAULT_NETWORK = Network()


@dataclass(frozen=True)
class Page:
    url: str
    """Where the content came from, after redirects."""
    body: bytes


def redact(text: str) -> str:
    """Hide the passwords and tokens of every address in a text."""
    return _QUERY_VALUE.sub(r"\1****", _USER_INFO.sub(r"\1****@", text))


def local_path(location: str) -> Path | None:
    """The file that a path or a ``file:`` address names; None for a web address."""
    if location[:5].lower() == "file:":
        parts = urlsplit(location)
        share = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
        return Path(urllib.request.url2pathname(share + parts.path))
    return None if re.match(r"[A-Za-z][\w+.-]+://", location) else Path(location).expanduser()


def is_web_page(head: bytes) -> bool:
    return _WEB_PAGE.match(head) is not None


def fetch(
    location: str, limit: int, *, network: Network = DEFAULT_NETWORK, progress: Progress = SILENT
) -> Page:
    """Read a small document that the user named into memory. Nothing is written."""
    if path := local_path(location):
        return Page(path.absolute().as_uri(), read_limited(path, limit, "The file"))

    def attempt() -> Page:
        with _open(location, {}, network) as response:
            return Page(response.url, b"".join(_blocks(response, location, 0, limit)))

    return _retry(attempt, location, network, progress, refusal=BadInput)


def download(
    location: str,
    destination: Path,
    *,
    hashes: Mapping[str, str] | None = None,
    limit: int = MAX_DOWNLOAD_BYTES,
    network: Network = DEFAULT_NETWORK,
    progress: Progress = SILENT,
) -> Path:
    """Put a whole, checked file at ``destination``. It is never a web page.

    ``hashes`` maps a name such as ``sha256`` to a hex digest. A file that is there already and
    has these hashes is kept. What a broken transfer brought is resumed, also by a later run.
    """
    if hashes and destination.is_file() and not _wrong_hash(destination, hashes):
        return destination
    destination.parent.mkdir(parents=True, exist_ok=True)
    part = destination.with_name(f"{short_hash(location, destination.name)}.part")
    if source := local_path(location):
        _copy(source, part, limit)
    else:
        with progress.bar(destination.name, in_bytes=True) as advance:
            _retry(
                lambda: _transfer(location, part, limit, network, advance),
                location,
                network,
                progress,
                refusal=CheckFailed,
            )
    try:
        _check(part, location, hashes or {})
        part.replace(destination)
    finally:
        _forget(part)
    return destination


def require_space(folder: Path, size: int, what: str) -> None:
    """Refuse work that would fill the disk. ``what`` names it, as in "The download"."""
    if size > (free := shutil.disk_usage(folder).free):
        raise MachineLacks(
            f"{what} needs {human_size(size)} in {folder}, where {human_size(free)} is free.",
            "Free some space on that disk, and run the command again.",
        )


def _copy(source: Path, part: Path, limit: int) -> None:
    if not source.is_file():
        raise BadInput(f"There is no file {source}.", "Check the path.")
    _within(limit, source.stat().st_size, str(source))
    with source.open("rb") as content, open_atomic(part) as stream:
        shutil.copyfileobj(content, stream)


def _transfer(url: str, part: Path, limit: int, network: Network, advance: Advance) -> None:
    identity = part.with_suffix(".id")
    have = part.stat().st_size if part.is_file() and identity.is_file() else 0
    try:
        response = _open(url, {"Range": f"bytes={have}-"} if have else {}, network)
    except urllib.error.HTTPError as error:
        if error.code != 416 or not have:
            raise
        _forget(part)
        response = _open(url, {}, network)
    with response:
        start, total = _extent(response)
        mark = ascii([total, response.headers["ETag"] or response.headers["Last-Modified"]])
        if start and (start != have or identity.read_text(encoding="ascii") != mark):
            _forget(part)
            raise http.client.HTTPException("the file changed on the server")
        require_space(part.parent, min(total or 0, limit) - start, "The download")
        with part.open("ab" if start else "wb") as stream:
            identity.write_text(mark, encoding="ascii")
            for block in _blocks(response, url, start, limit):
                stream.write(block)
                advance(stream.tell(), total)


def _extent(response: http.client.HTTPResponse) -> tuple[int, int | None]:
    """Where in the file a response begins, and the length of the whole file."""
    span = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", response.headers.get("Content-Range", ""))
    if response.status == 206 and span:
        return int(span[1]), None if span[2] == "*" else int(span[2])
    length = response.headers.get("Content-Length", "")
    return 0, int(length) if length.isdecimal() else None


def _blocks(response: http.client.HTTPResponse, url: str, done: int, limit: int) -> Iterator[bytes]:
    total = _extent(response)[1]
    _within(limit, total or 0, url)
    while block := response.read1(1 << 20):
        done += len(block)
        _within(limit, done, url)
        yield block
    if total is not None and done < total:
        raise http.client.HTTPException(f"it broke off at {done:,} of {total:,} bytes")


def _within(limit: int, size: int, location: str) -> None:
    if size > limit:
        raise BadInput(
            f"{redact(location)} is larger than the limit of {human_size(limit)}.",
            "Check that this is the right address.",
        )


def _check(part: Path, location: str, hashes: Mapping[str, str]) -> None:
    with part.open("rb") as stream:
        if is_web_page(stream.read(1024)):
            raise CheckFailed(
                f"{redact(location)} is a web page, not the file itself.",
                "Open it in a browser: it may want a login, or show the direct download link.",
            )
    if difference := _wrong_hash(part, hashes):
        raise CheckFailed(
            f"{redact(location)} does not match its hash: {difference}.",
            "The file is damaged or was replaced. Try again, or use another source.",
        )


def _wrong_hash(path: Path, hashes: Mapping[str, str]) -> str | None:
    for name, expected in hashes.items():
        digest = hashlib.new(name)
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        if digest.hexdigest() != expected.lower():
            return f"its {name} is {digest.hexdigest()}, not {expected}"
    return None


def _forget(part: Path) -> None:
    part.unlink(missing_ok=True)
    part.with_suffix(".id").unlink(missing_ok=True)


def _retry(
    attempt: Callable[[], _T],
    url: str,
    network: Network,
    progress: Progress,
    *,
    refusal: type[SagepatchError],
) -> _T:
    shown, reason = redact(url), ""
    for count in range(network.attempts):
        if count:
            progress.note(f"Trying {shown} again: {reason}")
            time.sleep(network.pause * 2 ** (count - 1))
        try:
            return attempt()
        except urllib.error.HTTPError as error:
            error.close()
            reason = f"HTTP {error.code} {http.client.responses.get(error.code, '')}".strip()
            if error.code not in _PASSING_STATUSES:
                raise refusal(
                    f"The server refused {shown}: {reason}.", "Check the address in a browser."
                ) from error
        except (ValueError, http.client.InvalidURL) as error:
            raise BadInput(
                f"'{shown}' is not an address that sagepatch can fetch.",
                "Give a file, or an address that begins with https:// or http://.",
            ) from error
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EACCES):
                raise
            reason = redact(str(getattr(error, "reason", error)))
    raise MachineLacks(
        f"Cannot download {shown}: {reason}.",
        "Check the connection and the proxy (HTTPS_PROXY), and run the command again.",
    )


class _Guard(urllib.request.HTTPRedirectHandler):
    """Sends an address's password to its own server alone, and keeps https secure."""

    def __init__(self, origin: tuple[str, str], user_info: str) -> None:
        self.origin = origin
        self.user_info = user_info

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if self.user_info and urlsplit(request.full_url)[:2] == self.origin:
            user, _, password = self.user_info.partition(":")
            secret = base64.b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        return request

    https_request = http_request

    def redirect_request(self, *details: Any, **named: Any) -> urllib.request.Request | None:
        request, address = details[0], details[-1]
        if urlsplit(address).scheme not in ("https", urlsplit(request.full_url).scheme):
            raise CheckFailed(
                f"{redact(request.full_url)} leads on to {redact(address)}, which is not secure.",
                "Use another source.",
            )
        return super().redirect_request(*details, **named)


def _open(url: str, headers: Mapping[str, str], network: Network) -> http.client.HTTPResponse:
    parts = urlsplit(url)
    user_info, _, host = parts.netloc.rpartition("@")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(url)
    path, query = (quote(text, safe="%/:=&?~+!$,;'@()*[]") for text in (parts.path, parts.query))
    proxies = dict.fromkeys(("http", "https"), network.proxy) if network.proxy else None
    handlers = [urllib.request.ProxyHandler(proxies), _Guard((parts.scheme, host), user_info)]
    if parts.scheme == "https":
        handlers.append(urllib.request.HTTPSHandler(context=_certificates()))
    request = urllib.request.Request(
        urlunsplit((parts.scheme, host, path, query, "")),
        headers={"User-Agent": f"sagepatch/{__version__}", **headers},
    )
    opener = urllib.request.build_opener(*handlers)
    response: http.client.HTTPResponse = opener.open(request, timeout=network.timeout)
    return response


def _certificates() -> ssl.SSLContext:
    """Trust what the system and pip trust. A new Windows holds few roots until a browser asks."""
    context = ssl.create_default_context()
    bundles = [os.environ.get(name) for name in ("PIP_CERT", "REQUESTS_CA_BUNDLE")]
    if (pip := importlib.util.find_spec("pip")) and pip.origin:
        bundles.append(str(Path(pip.origin).parent / "_vendor" / "certifi" / "cacert.pem"))
    for bundle in filter(None, bundles):
        with suppress(OSError):
            context.load_verify_locations(bundle)
    return context

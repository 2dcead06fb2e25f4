"""An HTTP client that retries after rate limits and outages, and keeps the token out of errors."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, ValidationError

from aa_ma.system import redact
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten

M = TypeVar("M", bound=BaseModel)
P = TypeVar("P", bound="Listing")
ATTEMPTS = 7
LONGEST_WAIT = 120
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_RESUME = "repeat `aa-ma sync` later; it goes on where it stopped"


class Stopped(AaMaError):
    """An error that every page would meet, so the run stops."""


class NotFound(AaMaError):
    pass


class Forbidden(AaMaError):
    """A 403: a permission is missing, or the workspace's plan is at a limit."""


class Invalid(AaMaError):
    """The service rejected the content of a request."""


@contextmanager
def stop_on_error(fix: str) -> Iterator[None]:
    """For a request that every page depends on."""
    try:
        yield
    except AaMaError as error:
        raise (error if isinstance(error, Stopped) else Stopped(error.cause, fix)) from None


class Listing(BaseModel):
    has_more: bool = True
    next_cursor: str | None = None


class Transient(Exception):
    """Worth another try. `lost` says that a write may still have happened."""

    def __init__(self, cause: str, *, wait: float = 0, lost: bool = True) -> None:
        super().__init__(cause)
        self.wait = wait
        self.lost = lost

    def pause(self, attempt: int) -> None:
        """Wait after the failed `attempt`, which counts from 1, or give up."""
        if self.wait > LONGEST_WAIT:
            raise Stopped(f"{self}, and asks for a wait of {self.wait:.0f} s", _RESUME) from None
        if attempt >= ATTEMPTS:
            raise Stopped(f"{self} ({attempt} tries)", _RESUME) from None
        sleep(max(self.wait, 2**attempt / 4))


class Client:
    """Reads are retried here. A failed write raises `Transient` to its caller."""

    def __init__(
        self, url: str, headers: Mapping[str, str], token: str, variable: str, timeout: float
    ) -> None:
        self.retried_reads = 0
        self._token = token
        self._variable = variable
        self._host = _safe_host(url)
        try:
            self._http = httpx.Client(
                base_url=url,
                headers=headers,
                timeout=timeout,
                trust_env=self._host not in _LOOPBACK,
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            fix = "check `api_url` under [sync], and that any proxy variable names an HTTP proxy"
            raise AaMaError(f"cannot set up a connection to {self._host}", fix) from None

    def close(self) -> None:
        self._http.close()

    def hide_token(self, text: str) -> str:
        return text.replace(self._token, redact.MASK)

    def get(self, model: type[M], path: str, **query: Any) -> M:
        query = {key: value for key, value in query.items() if value is not None}
        attempt = 0
        while True:
            try:
                return self._parse(model, self._request("GET", path, params=query))
            except Transient as fault:
                self.retried_reads += 1
                fault.pause(attempt := attempt + 1)

    def create(self, model: type[M], path: str, body: Mapping[str, object]) -> M:
        return self._parse(model, self._request("POST", path, json=body))

    def update(self, method: str, path: str, body: Mapping[str, object]) -> None:
        self._request(method, path, json=body)

    def pages(self, model: type[P], path: str, parameter: str, **query: Any) -> Iterator[P]:
        """Each reply of a listing. `parameter` is the query parameter that takes the cursor."""
        cursors: list[str | None] = [None]
        for cursor in cursors:
            yield (reply := self.get(model, path, **query, **{parameter: cursor}))
            if reply.has_more and reply.next_cursor and reply.next_cursor not in cursors:
                cursors.append(reply.next_cursor)

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **options)
        except httpx.TimeoutException:
            raise Transient(f"{self._host} did not answer in time") from None
        except httpx.HTTPError as error:
            said = shorten(self.hide_token(str(error)), 200)
            raise Transient(f"cannot reach {self._host}: {said}") from None
        if not reply.is_success:
            raise self._failure(reply)
        return reply

    def _failure(self, reply: httpx.Response) -> Exception:
        status = reply.status_code
        cause = f"{self._host} answered {status} {self._explanation(reply)}".rstrip()
        if status in (408, 409, 429) or status >= 500:
            return Transient(cause, wait=_asked_wait(reply.headers), lost=status != 429)
        if status == 401:
            fix = f"put a valid token in {self._variable}, and check the ids under [sync]"
            return Stopped(cause, fix)
        if status < 400:  # following a redirect could hand the token to another host
            return Stopped(cause, "correct `api_url` under [sync] in your personal settings")
        kind = {400: Invalid, 403: Forbidden, 404: NotFound, 413: Invalid}.get(status, AaMaError)
        return kind(cause, f"check what the token in {self._variable} may read and change")

    def _explanation(self, reply: httpx.Response) -> str:
        with suppress(ValueError, AttributeError):
            body = reply.json()
            said = str(body.get("message") or body.get("err") or "")
            return shorten(redact.mask(self.hide_token(said)), 500)
        return ""

    def _parse(self, model: type[M], reply: httpx.Response) -> M:
        try:
            return model.model_validate(json.loads(self.hide_token(reply.text)))
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            what = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            cause = f"{self._host} gave an unexpected reply to {reply.url.path} ({what})"
            raise Stopped(cause, "update aa-ma; the service may have changed") from None
        except (ValueError, RecursionError):
            raise Transient(f"{self._host} gave a reply that is not JSON") from None


def _safe_host(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_local = parts.scheme == "http" and parts.hostname in _LOOPBACK
        if parts.hostname and (parts.scheme == "https" or is_local):
            return parts.hostname
    fix = "use https://, or http:// for this machine only"
    raise AaMaError("`api_url` under [sync] is not a URL that keeps the token secret", fix)


def _http_time(value: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).timestamp()
    return None


def _asked_wait(headers: httpx.Headers) -> float:
    """Notion sends Retry-After, and ClickUp the time of the reset, by its own clock."""
    now = _http_time(headers.get("Date", "")) or time()
    after = headers.get("Retry-After", "")
    if until := _http_time(after):
        return until - now
    with suppress(ValueError):
        return max(0, float(after))
    with suppress(ValueError):
        if headers.get("X-RateLimit-Remaining", "0") == "0":
            return max(0, float(headers.get("X-RateLimit-Reset", "")) - now)
    return 0

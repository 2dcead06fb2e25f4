"""Updates a service's pages, except those that were edited there or show a newer version."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

from aa_ma.mirrors import content, receipts, render, stamp
from aa_ma.mirrors.client import Forbidden, NotFound, Stopped, Transient
from aa_ma.mirrors.content import Source
from aa_ma.mirrors.provider import Address, Provider
from aa_ma.mirrors.receipts import Receipts
from aa_ma.mirrors.stamp import History, Stamp
from aa_ma.system import files, lock, redact, transaction
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable
from aa_ma.tasks.task import Task

T = TypeVar("T")
CREATED, UPDATED, UNCHANGED = "created", "updated", "unchanged"
EDITED, NEWER, FAILED = "edited", "newer", "failed"
_GONE = "This text is no longer in the project."


class Outcome(NamedTuple):
    page: str
    result: str
    saved: str = ""  # the file that holds the page as someone had edited it
    diff: Sequence[str] = ()
    error: str = ""


class _Page(NamedTuple):
    address: Address
    paths: tuple[str, ...]
    text: str


class Mirror:
    def __init__(
        self, project: Project, provider: Provider, *, overwrite: Sequence[str], dry_run: bool
    ) -> None:
        self._project = project
        self._provider = provider
        self._overwrite = set(overwrite)
        self._dry_run = dry_run

    def sync(self, tasks: Sequence[Task], *, notes: bool) -> Iterator[Outcome]:
        """Outcomes come one by one, so that a run that is stopped can still report its own."""
        with lock.exclusive(self._project.make_local() / "sync.lock", timeout=1):
            with transaction.locked(self._project):  # not while a verb is half way through
                self._history = History(self._project)
                folders = [content.of_task(task) for task in tasks if task.folder.is_dir()]
                if notes:
                    folders.append(list(content.of_notes(self._project, self._history)))
            self._require_known([source.address for folder in folders for source in folder])
            for sources in filter(None, folders):
                yield from self._sync_folder(sources)

    def _require_known(self, addresses: list[Address]) -> None:
        known = {name for address in addresses for name in (address.folder, str(address))}
        for name in sorted(self._overwrite):
            if name not in known and re.sub(r" \(\d+\)$", "", name) not in known:
                fix = "name a task, or a page as `aa-ma sync` prints it"
                raise AaMaError(f"--overwrite {name!r} matches nothing in this run", fix)

    def _sync_folder(self, sources: list[Source]) -> Iterator[Outcome]:
        self._receipts = Receipts(self._project, self._provider, sources[0].address.folder)
        self._is_behind = False
        for source in sources:
            try:
                for page in self._pages(source):
                    self._attempted: Outcome | None = None
                    outcome = self._with_retries(partial(self._sync_page, page))
                    self._is_behind |= outcome.result == NEWER
                    yield outcome
            except Stopped:
                raise
            except AaMaError as error:
                yield Outcome(str(source.address), FAILED, error=f"{error.cause}; {error.fix}")
        if not self._dry_run:
            self._with_retries(self._receipts.share)

    def _pages(self, source: Source) -> Iterator[_Page]:
        """A page for each part. Not every service can delete, so a surplus page gets a notice."""
        whole = source.text and printable(self._provider.client.hide_token(source.text()))
        parts = [] if whole is None else render.parts(whole)
        for number in count(1):
            name = source.address.name + (f" ({number})" if number > 1 else "")
            address = source.address._replace(name=name)
            if number <= len(parts):
                yield _Page(address, source.paths, parts[number - 1])
            elif address.row or self._with_retries(partial(self._provider.read, address)) is None:
                return
            else:
                yield _Page(address, source.paths, _GONE)

    def _with_retries(self, action: Callable[[], T]) -> T:
        """Each try reads first, so no page is created twice and no late edit is overwritten."""
        attempt, missed = 0, False
        while True:
            try:
                return action()
            except Transient as fault:
                fault.pause(attempt := attempt + 1)
                if fault.lost:
                    self._provider.forget()
            except Forbidden as error:
                fix = self._provider.forbidden_fix
                raise (Stopped(error.cause, fix) if fix else error) from None
            except NotFound:  # deleted since it was listed
                if missed:
                    raise
                missed = True
                self._provider.forget()

    def _sync_page(self, page: _Page) -> Outcome:
        found = self._provider.read(page.address)
        mark = self._stamp(page)
        result = self._compare(page, mark, found)
        if result != UNCHANGED and found is not None:
            found = self._provider.read(page.address, fresh=True)
            result = self._compare(page, mark, found)
        outcome = Outcome(str(page.address), result)
        if result == EDITED and found is not None:
            outcome = self._save_edit(page, mark, found)
        if result in (EDITED, NEWER) and self._overwrite & {page.address.folder, outcome.page}:
            outcome = outcome._replace(result=UPDATED)
        if outcome.result in (CREATED, UPDATED) and not self._dry_run:
            self._attempted = outcome
            self._write(page, mark)
        # A write whose reply was lost shows as no change on the next try.
        return self._attempted if self._attempted and result == UNCHANGED else outcome

    def _stamp(self, page: _Page) -> Stamp:
        source = stamp.short(page.text, self._provider.fields(page.address))
        mark = Stamp(source, stamp.NOTHING, self._history.version(page.paths))
        return mark._replace(words=receipts.wording_digest(mark.on(page.text)))

    def _compare(self, page: _Page, mark: Stamp, found: str | None) -> str:
        if found is None:
            return CREATED
        theirs = stamp.read(found)
        if theirs is None or not self._receipts.is_untouched(page.address, found, theirs):
            return EDITED
        self._receipts.keep(page.address, found, theirs)
        if theirs.source == mark.source:
            return UNCHANGED
        if page.address.row and self._is_behind:
            return NEWER
        return UPDATED if self._history.follows(page.paths, theirs.version) else NEWER

    def _write(self, page: _Page, mark: Stamp) -> None:
        self._provider.write(page.address, mark.on(page.text))
        retries = self._provider.client.retried_reads
        stored = self._provider.read(page.address, fresh=True) or ""
        if stamp.read(stored) != mark:
            raise Transient(f"{self._provider.title} did not keep what was sent")
        # After a retry, a difference may be someone's edit. Keep no receipt, so that it shows.
        is_prompt = self._provider.client.retried_reads == retries
        if is_prompt or receipts.wording_digest(stored) == mark.words:
            self._receipts.keep(page.address, stored, mark)

    def _save_edit(self, page: _Page, mark: Stamp, found: str) -> Outcome:
        """Each edit gets a file of its own, so that a later one does not replace it."""
        name = re.sub(r"[^\w-]+", "-", str(page.address), flags=re.A)[:120]
        path = self._project.local / "sync" / "edits" / f"{name}-{stamp.short(found)[:6]}.md"
        masked = redact.mask(printable(found))
        files.write_atomic(self._project.inside(path), masked.encode(), private=True)
        if written := self._receipts.written(page.address, stamp.read(found)):
            lines = receipts.diff(redact.mask(written), masked, receipts.spelling)
        else:
            ours = mark.on(page.text)
            lines = receipts.diff(ours, masked, receipts.wording)
            lines = lines or receipts.diff(ours, masked, receipts.spelling)
        return Outcome(str(page.address), EDITED, self._project.relative(path), lines)

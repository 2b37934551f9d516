"""Have a model read one source, section by section, and give back its checked notes."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Lock

from greplore.companions.names import Kind
from greplore.companions.quotations import SourceText
from greplore.compile import prompts
from greplore.compile.checkpoint import Checkpoint, SectionReply, section_key
from greplore.compile.notes import LEADING_KIND, CheckedEntry, EntryChecker, merge
from greplore.compile.sections import Chunk, split_sections
from greplore.models import (
    CancelledError,
    DeadlineError,
    IncompleteReplyError,
    Message,
    Model,
    ModelError,
    Reply,
    StoppedError,
    Usage,
    estimate_tokens,
)
from greplore.models.chain import first_reply, members, reply_cap
from greplore.text.lines import with_lf

# A call that is under way when time runs out is already paid for, and may be nearly done.
GRACE_SECONDS = 10.0
# This many useless replies in a row are the model's fault and not the text's.
MOST_REFUSALS_IN_A_ROW = 3
# A section that defeats the model in this many runs, such as a table, must not block its book.
RUNS_BEFORE_A_GAP = 3


class UnusableReplyError(IncompleteReplyError):
    """The reply was whole, and no entry in it had a real quotation."""


@dataclass
class ModelPool:
    """The model, the threads that call it and the limits that all sources of a run share."""

    model: Model
    pool: Executor
    deadline: float | None
    cancel: Event
    usage: Usage = field(default_factory=Usage)
    calls: int = 0
    _lock: Lock = field(default_factory=Lock)

    def check_time(self) -> None:
        if self.cancel.is_set():
            raise CancelledError("The run was cancelled.")
        if self.deadline is not None and time.monotonic() >= self.deadline:
            raise DeadlineError("The time limit passed.")

    def ask(self, messages: Sequence[Message], is_usable: Callable[[str], bool]) -> SectionReply:
        """A reply that is of no use moves a chain on, as an error does."""
        reply = first_reply(members(self.model), partial(self._ask_one, messages, is_usable))
        return SectionReply(reply.text, reply.model)

    def _ask_one(
        self, messages: Sequence[Message], is_usable: Callable[[str], bool], model: Model
    ) -> Reply:
        self.check_time()
        try:
            reply = model.chat(
                messages,
                max_tokens=prompts.reply_tokens(model.context_window, reply_cap(model)),
                deadline=None if self.deadline is None else self.deadline + GRACE_SECONDS,
                cancel=self.cancel,
            )
        except ModelError as error:
            self._count(error.usage)
            raise
        self._count(reply.usage)
        if not is_usable(reply.text):
            raise UnusableReplyError(
                f"The reply of {model.name} held no entry with a quotation that is in the source. "
                "Try a larger model, or name a --fallback."
            )
        return reply

    def _count(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage
            self.calls += 1


def sections_of(name: str, text: str, window: int, languages: Sequence[str]) -> list[Chunk]:
    return split_sections(with_lf(text), prompts.section_tokens(window, name, languages))


class Drafting:
    """One source's turn in a run. `gaps` are the sections that were given up."""

    def __init__(
        self,
        caller: ModelPool,
        source: SourceText,
        checkpoint: Checkpoint,
        languages: Sequence[str],
        kinds: Sequence[Kind],
        *,
        force: bool,
    ) -> None:
        self._caller, self._source, self._checkpoint = caller, source, checkpoint
        self._languages, self._kinds, self._force = languages, kinds, force
        self._name = source.path.rpartition("/")[2]
        self._window = caller.model.context_window
        self._sections = sections_of(self._name, source.text, self._window, languages)
        self._failure: ModelError | None = None
        self._is_abandoned = False
        self._refusals = 0
        self._checkers: list[EntryChecker] = []
        self.models: set[str] = set()
        self.gaps: list[Chunk] = []

    @property
    def mended(self) -> int:
        return sum(checker.mended for checker in self._checkers)

    @property
    def dropped(self) -> int:
        return sum(checker.dropped for checker in self._checkers)

    def notes(self, on_section: Callable[[int, int], None]) -> list[CheckedEntry]:
        """Raises ModelError unless every section is done. Those that are done are kept."""
        on_section(0, len(self._sections))
        done = []
        for notes in self._caller.pool.map(self._try_section, self._sections):
            done.append(notes)
            if not self._is_abandoned:
                on_section(len(done), len(self._sections))
        if self._failure is not None:
            raise self._failure
        notes = merge(done)
        if lacking := self._lacking(notes):
            self._checkpoint.clear()
            raise UnusableReplyError(
                f"The model gave no {LEADING_KIND[lacking[0]]} with a quotation that is in the "
                "source. Try a larger model, or name a --fallback."
            )
        theses = [note for note in notes if note.kind == "thesis"]
        if len(theses) > 1 and "concepts" in self._kinds:
            theses = self._caller.pool.submit(self._one_thesis, theses).result()
        return [*theses, *(note for note in notes if note.kind != "thesis")]

    def _try_section(self, section: Chunk) -> list[CheckedEntry]:
        if self._is_abandoned:
            return []
        key = section_key(section.text, self._languages)
        try:
            notes = self._section(section, key)
        except UnusableReplyError as error:
            if len(self._sections) > 1 and self._checkpoint.count_refusal(key) >= RUNS_BEFORE_A_GAP:
                self.gaps.append(section)
                return []
            self._refusals += 1
            self._failure = self._failure or error
            self._is_abandoned |= self._refusals >= MOST_REFUSALS_IN_A_ROW
            return []
        except ModelError as error:
            self._failure, self._is_abandoned = self._failure or error, True
            return []
        self._refusals = 0
        return notes

    def _section(self, section: Chunk, key: str) -> list[CheckedEntry]:
        drafts = self._checkpoint.drafts(key)
        if self._force:
            names = {model.name for model in members(self._caller.model)}
            drafts = [draft for draft in drafts if draft.model in names]
        checker = EntryChecker(self._source, section)
        if not drafts:
            drafts = [self._ask(section, self._kinds)]
            self._checkpoint.keep(key, drafts)
        notes = [note for draft in drafts for note in checker.notes(draft.text)]
        # Small models often write one half of what is asked, and the other if asked for it alone.
        lacking = self._lacking(notes)
        if lacking and len(drafts) == 1 and not self._is_empty(drafts[0].text):
            try:
                drafts.append(self._ask(section, lacking))
            except UnusableReplyError:
                drafts.append(SectionReply("", drafts[0].model))
            self._checkpoint.keep(key, drafts)
            notes += [n for n in checker.notes(drafts[1].text) if n not in notes]
        self._checkers.append(checker)
        self.models.update(draft.model for draft in drafts)
        return notes

    def _ask(self, section: Chunk, kinds: Sequence[Kind]) -> SectionReply:
        def is_usable(text: str) -> bool:
            notes = EntryChecker(self._source, section).notes(text)
            return any(note.title and note.kind in wanted for note in notes) or self._is_empty(text)

        wanted = [LEADING_KIND[kind] for kind in kinds]
        is_whole = len(self._sections) == 1
        messages = prompts.section_prompt(
            self._name, section.text, self._languages, is_whole=is_whole, kinds=kinds
        )
        return self._caller.ask(messages, is_usable)

    def _is_empty(self, reply: str) -> bool:
        """Whether the model says that a section is only a licence or an index."""
        return len(self._sections) > 1 and prompts.NOTHING in reply.upper()[-100:]

    def _lacking(self, notes: Sequence[CheckedEntry]) -> list[Kind]:
        present = {note.kind for note in notes}
        return [kind for kind in self._kinds if LEADING_KIND[kind] not in present]

    def _one_thesis(self, theses: Sequence[CheckedEntry]) -> list[CheckedEntry]:
        def read(text: str) -> list[CheckedEntry]:
            notes = EntryChecker(self._source, Chunk("", 1, 1)).notes(f"## Thesis\n{text}")
            return [note for note in notes if note.kind == "thesis"]

        # Where not all fit, an even sample still speaks for the whole book.
        room = prompts.section_tokens(self._window, self._name, self._languages)
        step = sum(estimate_tokens(note.body) + 2 for note in theses) // room + 1
        bodies = [note.body for note in theses[::step]]
        try:
            messages = prompts.thesis_prompt(self._name, bodies, self._languages)
            return read(self._caller.ask(messages, lambda text: bool(read(text))).text)
        except StoppedError:
            raise
        except ModelError:
            # The entries are what search needs, and are not thrown away for want of a summary.
            return list(theses)

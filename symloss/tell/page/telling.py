"""One proof as it is being told. A narrator turns one checked step into prose, and asks the page for its premises."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, replace
from hashlib import sha256
from itertools import chain, count
from typing import Any, TypeVar

from symloss.algebra.context import Fact
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import ASSUMPTION, Checked
from symloss.kernel.rulebook import RULES
from symloss.record.faults import tolerate
from symloss.record.prose import Block, Ref, Shared, Text
from symloss.syntax.frozen import frozen
from symloss.tell.page.phrases import say, text

Narrator = Callable[["Telling", Checked], list[Block]]
Marked = TypeVar("Marked", bound=Callable[..., list[Block]])
_RESTATEMENTS = (
    "cite",
    "list_classes",
    "truth_value",
    "fewer_hypotheses",
    "every_n",
    "under_condition",
    "of_proper_loss",
    "inverted_vector_link",
)


def narrator(*rules: str, idea: str = "") -> Callable[[Marked], Marked]:
    """Mark a function as telling these rules. `idea` is the argument in a sentence, for a sketch of the proof."""

    def mark(function: Marked) -> Marked:
        function.tells, function.idea = rules, idea  # type: ignore[attr-defined]
        return function

    return mark


def statement(*keys: str) -> Callable[[Marked], Marked]:
    """Mark a function `(page, finding, step)` as stating the findings with these keys."""

    def mark(function: Marked) -> Marked:
        function.states = keys  # type: ignore[attr-defined]
        return function

    return mark


def statement_by(*rules: str) -> Callable[[Marked], Marked]:
    """The same for the findings that these rules prove, whatever the key. It comes before the statement for a key."""

    def mark(function: Marked) -> Marked:
        function.states_rules = rules  # type: ignore[attr-defined]
        return function

    return mark


@frozen
class Telling:
    """What the reader of the proof of the finding `key` has so far.

    `names` holds what the text calls things, and `told` what it has said. `case` and `range` are the hypotheses that
    were last stated, and `subject` is what the next step is to call its goal's term.
    """

    key: str
    narrators: Mapping[str, Narrator]
    letters: set[str] = field(default_factory=set)
    told: set[object] = field(default_factory=set)
    names: dict[object, Any] = field(default_factory=dict)
    case: tuple[Fact, ...] = ()
    range: Text = ()
    subject: Any = None

    def tell(self, step: Checked, subject: Any = None) -> list[Block]:
        """Whole sentences that establish the step's goal; none if it is routine."""
        if step.rule == ASSUMPTION:
            return []
        if step.rule in self.narrators:
            before = self.branch()
            try:
                return self.narrators[step.rule](replace(self, subject=subject), step)
            except Exception as error:
                tolerate(error)
                self._forget_since(before)
        return self.by_its_rule(step)

    def by_its_rule(self, step: Checked) -> list[Block]:
        """The rule's own statement, which stands in for a narrator that is missing or has failed."""
        premises = self.tell_all(x for x in step.premises if not isinstance(step.goal, Sign))
        return [*premises, say("#1", RULES[step.rule].statement)] if self.is_new(step.rule) else premises

    def _forget_since(self, earlier: Telling) -> None:
        self.told.intersection_update(earlier.told)
        for name in self.names.keys() - earlier.names.keys():
            del self.names[name]

    def tell_all(self, steps: Iterable[Checked]) -> list[Block]:
        return [block for step in steps for block in self.tell(step)]

    def branch(self, case: tuple[Fact, ...] = ()) -> Telling:
        """For a case, which stands alone: it may use the same letters as another, and relies on no other."""
        return replace(
            self, letters=set(self.letters), told=set(self.told), names=dict(self.names), case=(*self.case, *case)
        )

    def within(self, where: Text) -> Telling:
        """Once this range of the variables has been stated, so that it is not repeated."""
        return replace(self, range=where or self.range)

    def letter(self, wishes: str = "ghGHFKJ") -> str:
        """A name for a new function."""
        name = next(x for x in chain(wishes, (f"h_{k}" for k in count(1))) if x not in self.letters)
        self.letters.add(name)
        return name if len(name) < 4 else f"h_{{{name[2:]}}}"

    def is_new(self, what: object) -> bool:
        """True the first time only, for what a proof should say once."""
        new = what not in self.told
        self.told.add(what)
        return new

    def idea(self, step: Checked) -> Text:
        """The proof in a sentence or two: the ideas of the topmost steps that have one."""

        def topmost(x: Checked) -> Iterator[str]:
            if idea := getattr(self.narrators.get(x.rule), "idea", ""):
                yield idea
            elif x.rule != "cite":
                yield from (idea for premise in x.premises for idea in topmost(premise))

        return text(" ".join(list(dict.fromkeys(topmost(step)))[:2]))


def once(what: object, argument: Callable[[], list[Block]], recall: str, *args: Any) -> list[Block]:
    """An argument that several findings may need. A page prints it in the first proof that does, and in later ones
    the sentence `recall`, in which [=there] is that proposition. `what` tells arguments apart by its `repr`."""
    label = "shared-" + sha256(repr(what).encode()).hexdigest()[:12]
    return [Shared(label, tuple(argument()), text(recall.replace("[=there]", f"[={label}]"), *args))]


def source(step: Checked) -> Text:
    """A reference to the finding that this step cites, perhaps in a special case; nothing if it is argued here."""
    cited = step.premises[-1] if step.rule == "special_case" else step
    return (Ref(cited.goal.key),) if cited.rule == "cite" else ()


def argued(step: Checked) -> Checked:
    """The step that does the work, below citations and changes in the form of a goal."""
    while step.rule in _RESTATEMENTS:
        step = step.premises[-1]
    return step

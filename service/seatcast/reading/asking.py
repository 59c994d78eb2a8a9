"""What a file leaves unclear is asked, all at once, with a proposed answer that is known to work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from seatcast.engine.errors import InvalidInput
from seatcast.reading.limits import TooLarge
from seatcast.reading.options import ReadOptions

T = TypeVar("T")
Given = TypeVar("Given", bound=ReadOptions)
MOST_READINGS = 16
MOST_ERRORS = 20


@dataclass(frozen=True)
class Question:
    field: str
    message: str
    proposal: dict[str, Any]
    """The options that would answer it."""


class Unclear(InvalidInput):
    extensions: Mapping[str, Any] | None = None
    """Further members of the problem document."""

    def __init__(
        self,
        questions: Sequence[Question],
        *,
        faults: Sequence[InvalidInput] = (),
        earlier: Mapping[str, Any] | None = None,
        mapping: Mapping[str, Any] | None = None,
    ) -> None:
        """`earlier` is how this feed was answered before. `mapping` is every option to send the file with."""
        asked = [InvalidInput(question.field, question.message) for question in questions]
        self.questions, self.faults, self.earlier, self.mapping = questions, faults, earlier or {}, mapping
        self.errors = list({str(error): error for error in (*asked, *faults)}.values())
        rest = [str(error) for error in asked[1:MOST_ERRORS]]
        rest += [f"There are {len(asked)} `questions` in all."] * (len(asked) > MOST_ERRORS)
        rest += ["If the proposed `mapping` is right, send the file again to `retry`."] * bool(mapping)
        super().__init__(asked[0].field, " ".join((asked[0].message, *rest)))


def ask_at_once(options: Given, read: Callable[[Given], T]) -> T:
    """What `read` gives, if nothing is unclear.

    One answer can uncover the next question. So each proposal is assumed and the file is read again, until
    it goes through. What is then proposed has been tried, and so can be sent back as it is.
    """
    questions: list[Question] = []
    faults: list[InvalidInput] = []
    for _ in range(MOST_READINGS):
        try:
            result = read(options)
        except Unclear as error:
            before = options
            faults += error.faults
            for question in error.questions:
                known = {name: error.earlier.get(name) for name in question.proposal}
                answered = all(known.values()) and before.adding(known) != before
                options = options.adding(known if answered else question.proposal)
                questions += [question] * (not answered and question not in questions)
            if options == before:
                break
        except InvalidInput as error:
            if not questions or isinstance(error, TooLarge):
                raise
            questions.insert(0, Question(error.field, error.message, {}))
            break
        else:
            if not questions:
                return result
            raise Unclear(questions, faults=faults, mapping=options.given)
    raise Unclear(questions, faults=faults)

"""The exceptions that report bad input."""

from collections.abc import Mapping

from forecast.core.messages import Message


class ForecastError(ValueError):
    """An error that the user can fix.

    Args:
        problem: The parameter or cell, and its value.
        hint: The fix.
        code: A stable identifier of the kind of error, for programs and tests.
    """

    def __init__(self, problem: str, hint: str = "", *, code: str) -> None:
        super().__init__(f"{problem} {hint}".strip())
        self.problem = problem
        self.hint = hint
        self.code = code

    def to_message(self) -> Message:
        return Message("error", {"code": self.code, "text": str(self)})


class AmbiguousError(ForecastError):
    """A file has several plausible readings.

    Args:
        question: What is ambiguous.
        field: The `Reading` field that resolves it.
        answers: A description of each value of `field`.
    """

    def __init__(self, question: str, field: str, answers: Mapping[str, str]) -> None:
        flag = "--" + field.replace("_", "-")
        options = " or ".join(f"{flag} {value} ({description})" for value, description in answers.items())
        super().__init__(question, hint=f"Choose {options}.", code="ambiguous")
        self.field = field
        self.answers = dict(answers)

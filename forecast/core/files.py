"""One of several input files, its own options, and the error for a file that does not fit the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from forecast.core.choices import CombineMode
from forecast.core.errors import ForecastError
from forecast.core.settings import Reading
from forecast.core.validation import validated_dataclass

# The fields of Reading that each file can have a value of its own for.
PARSE_FIELDS = ("sheet", "period_column", "date_order", "decimal", "encoding")


@validated_dataclass
class FileOptions:
    """Overrides for one file. None keeps what is inferred.

    Attributes:
        reading: Its values for PARSE_FIELDS. Other fields have no effect.
        combine: "append" continues the files with the same columns, and replaces them where they overlap. "add" keeps
            the rows of both. "join" makes its columns separate series, and "budget" makes them budgets.
        renames: Pairs of a column's name in this file and its name in the earlier files.
        year: The year of its first period, if its months have none.
        follows_closure: Whether there were no sales between the previous file and this one.
    """

    reading: Reading = field(default_factory=Reading)
    combine: CombineMode | None = None
    renames: tuple[tuple[str, str], ...] = ()
    year: Annotated[int, Field(ge=1900, le=2200)] | None = None
    follows_closure: bool = False


@dataclass(frozen=True)
class InputFile:
    """An element of a list of files. `source` is anything that `read` accepts; `name` defaults to a path's."""

    source: Any
    options: FileOptions = field(default_factory=FileOptions)
    name: str = ""

    def get_name(self, index: int) -> str:
        return self.name or (Path(self.source).name if isinstance(self.source, str | Path) else f"file {index + 1}")


class FileQuestionError(ForecastError):
    """One of several files can be read or combined in more than one way.

    Args:
        problem: What is ambiguous, or does not fit.
        hint: The flags that resolve it.
        code: The kind of question.
        file_index: The file's position in the list.
        answers: The file's options for each answer, by the answer's description.
    """

    def __init__(
        self, problem: str, hint: str, *, code: str, file_index: int, answers: Mapping[str, FileOptions]
    ) -> None:
        super().__init__(problem, hint, code=code)
        self.file_index = file_index
        self.answers = dict(answers)

"""A proposed list of files, and the question that it may raise."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from forecast.core.errors import AmbiguousError, ForecastError
from forecast.core.files import FileQuestionError
from forecast.workspace import SourceFile, Workspace, WorkspaceFile


@dataclass(frozen=True)
class FileEdit:
    """The files that a workspace is to have.

    Attributes:
        files: All of them, in order.
        new_count: How many of the last are new. A new file may replace an earlier one of the same name.
        answers: New values for fields of Settings or Reading.
        is_interactive: Whether to raise every doubt about a new file, and to order the new files by their last date.
        replaced_index: The index of the first file that has taken the position of another.
        is_same_source: Whether the files are known to hold the same business, whatever their figures.
    """

    files: tuple[WorkspaceFile, ...]
    new_count: int = 0
    answers: dict[str, Any] = field(default_factory=dict)
    is_interactive: bool = True
    replaced_index: int | None = None
    is_same_source: bool = False

    @staticmethod
    def from_new_files(workspace: Workspace, sources: Iterable[SourceFile]) -> "FileEdit":
        files = tuple(map(WorkspaceFile, sources))
        return FileEdit((*workspace.files, *files), len(files))

    @property
    def old_files(self) -> tuple[WorkspaceFile, ...]:
        return self.files[: len(self.files) - self.new_count]

    @property
    def new_files(self) -> tuple[WorkspaceFile, ...]:
        return self.files[len(self.files) - self.new_count :]

    def with_options(self, index: int, **changes: Any) -> "FileEdit":
        """Return a copy with new values for fields of the FileOptions of the file at `index`."""
        file = replace(self.files[index], options=replace(self.files[index].options, **changes))
        return replace(self, files=(*self.files[:index], file, *self.files[index + 1 :]))

    def with_unique_names(self) -> "FileEdit":
        """Return a copy in which each new file whose name is in use has a number."""
        files = list(self.old_files)
        for file in self.new_files:
            path, names = PurePath(file.source.name), {other.source.name for other in files}
            numbered = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
            name = next(name for name in itertools.chain([file.source.name], numbered) if name not in names)
            files.append(replace(file, source=file.source.with_name(name)))
        return replace(self, files=tuple(files))


class EditQuestionError(ForecastError):
    """A question about a FileEdit.

    Attributes:
        field: The field of Reading that it is about, or None if it is about one of several files.
        answers: By a key for each answer, its description and the edit that it leads to.
    """

    def __init__(self, error: AmbiguousError | FileQuestionError, edit: FileEdit) -> None:
        super().__init__(error.problem, error.hint, code=error.code)
        self.field = error.field if isinstance(error, AmbiguousError) else None
        if isinstance(error, AmbiguousError):
            self.answers = {
                value: (description, replace(edit, answers=edit.answers | {error.field: value}))
                for value, description in error.answers.items()
            }
        else:
            self.answers = {
                description: (description, edit.with_options(error.file_index, **vars(options)))
                for description, options in error.answers.items()
            }

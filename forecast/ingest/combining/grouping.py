"""Sorts parsed files into groups. The files of a group have the same columns, and their rows are appended."""

import difflib
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from forecast.core.choices import Unit
from forecast.core.files import FileOptions, FileQuestionError
from forecast.core.messages import Message
from forecast.ingest.combining import fit
from forecast.ingest.combining.append import append_table
from forecast.ingest.combining.fit import Mismatch
from forecast.ingest.combining.overlap import Overlap, compute_agreeing_share, find_overlap
from forecast.ingest.combining.tables import FileTable, find_common_unit
from forecast.ingest.detection.measures import get_score_band
from forecast.ingest.parsing import keywords


@dataclass
class FileGroup:
    """Appended files.

    Attributes:
        table: Their rows.
        is_budget: Whether every column is a budget.
        is_separate: Whether the user, or a default answer, kept it apart from a group with the same columns.
        continues: The group that has the same series at another frequency.
        renames: The earlier name of each renamed column, by its lower-case new name. Later files inherit them.
    """

    table: FileTable
    is_budget: bool = False
    is_separate: bool = False
    continues: "FileGroup | None" = None
    file_indexes: list[int] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)


class _Candidate(NamedTuple):
    """A group that a file may continue. `unit` is None if their frequencies differ."""

    group: FileGroup
    table: FileTable
    unit: Unit | None
    overlap: Overlap | None
    mismatch: Mismatch | None


@dataclass
class FileGrouper:
    """Adds files in order. A mismatch of a file from index `first_new_index` on is always a question."""

    first_new_index: int
    groups: list[FileGroup] = field(default_factory=list)
    # The files whose rows were added to those of the same periods.
    added_indexes: set[int] = field(default_factory=set)
    notes: list[Message] = field(default_factory=list)

    @property
    def main_group(self) -> FileGroup:
        """The group with the most likely main measure. A tie goes to the earliest."""

        def rank_group(group: FileGroup) -> tuple[bool, bool, bool, int]:
            return not group.is_budget, not group.is_separate, group.continues is None, get_score_band(group.table.main)

        return max(self.groups, key=rank_group)

    def add_file(self, index: int, table: FileTable, options: FileOptions, is_budget: bool) -> None:
        """Raises FileQuestionError if the file does not fit, and `options` do not say how to combine it."""
        is_budget = options.combine == "budget" or (is_budget and options.combine is None)
        groups = [group for group in self.groups if group.is_budget == is_budget]
        is_separate = options.combine == "join"
        candidates = [] if is_separate else [self._match_group(group, table, options) for group in groups]
        candidate = max(filter(None, candidates), key=_rank_candidate, default=None)
        if candidate:
            mismatch = candidate.mismatch
        elif groups and not is_budget and not is_separate:
            mismatch = fit.check_other_columns(self.main_group.table, table)
        else:
            mismatch = None
        # Appending never mixes currencies, and a budget file simply replaces an earlier version.
        if mismatch and (not (options.combine or is_budget) or mismatch.code == "other_currency" or not candidate):
            answered = self._answer_mismatch(index, table.name, options, mismatch)
            if answered != options:
                self.add_file(index, table, answered, is_budget)
                return
        if candidate and candidate.unit:
            group, is_branch = candidate.group, bool(candidate.overlap and candidate.overlap.branch)
            overlap = None if options.combine == "add" and not is_branch else candidate.overlap
            group.table = append_table(group.table, candidate.table, candidate.unit, overlap)
            group.renames |= {name.casefold(): earlier_name for name, earlier_name in options.renames}
        else:
            continued = candidate.group if candidate else None
            group = FileGroup(candidate.table if candidate else table, is_budget, is_separate, continued)
            self.groups.append(group)
        group.file_indexes.append(index)
        if options.combine == "add":
            self.added_indexes.add(index)

    def _match_group(self, group: FileGroup, table: FileTable, options: FileOptions) -> _Candidate | None:
        earlier = group.table
        spellings = {name.casefold(): name for name in (*earlier.records.labels, *earlier.records.column_names)}
        renames = {name.casefold(): earlier_name for name, earlier_name in options.renames}
        table = table.rename_columns(spellings | group.renames | renames)
        if earlier.main.name.casefold() not in table.measures or earlier.records.style != table.records.style:
            return None
        if not (unit := find_common_unit(earlier, table)):
            return _Candidate(group, table, None, None, fit.check_currency(earlier, table))
        overlap = find_overlap(earlier, table, unit)
        return _Candidate(group, table, unit, overlap, fit.check_same_columns(earlier, table, unit, overlap))

    def _answer_mismatch(self, index: int, name: str, options: FileOptions, mismatch: Mismatch) -> FileOptions:
        """Return `options` with the default answer, or raise the question."""
        if mismatch.is_certain:
            return replace(options, **mismatch.answers[0][1])
        if mismatch.has_default and index < self.first_new_index:
            description, fields = mismatch.answers[0]
            self.notes.append(Message("source.file_mismatch", {"problem": mismatch.problem, "answer": description}))
            return replace(options, **fields)
        answers = {description: replace(options, **fields) for description, fields in mismatch.answers}
        flags = [f"{_format_flags(name, fields)} ({description})" for description, fields in mismatch.answers]
        hint = f"Pass {' or '.join(flags)}."
        raise FileQuestionError(mismatch.problem, hint, code=mismatch.code, file_index=index, answers=answers)


def _format_flags(name: str, fields: dict[str, object]) -> str:
    renames = fields.get("renames")
    pairs = [f"rename={old}={new}" for old, new in renames] if isinstance(renames, tuple) else []
    return " ".join(f"--for '{name}' '{pair}'" for pair in pairs or [f"combine={fields['combine']}"])


def _rank_candidate(candidate: _Candidate) -> tuple[bool, bool, bool, float]:
    """Prefer a group that the file fits, then one whose figures it repeats, then one with a similar file name."""
    is_repeat = bool(candidate.overlap and compute_agreeing_share(candidate.overlap.totals))
    similarity = difflib.SequenceMatcher(None, candidate.group.table.name, candidate.table.name).ratio()
    return candidate.mismatch is None, candidate.unit is not None, is_repeat, similarity


def is_budget_file(table: FileTable) -> bool:
    """Whether all its headings, or else its sheet, title or name as a whole, say that it holds a plan."""
    return table.has_only_plans or any(
        keywords.PLAN.matches_whole(keywords.strip_years(title)) for title in table.titles
    )

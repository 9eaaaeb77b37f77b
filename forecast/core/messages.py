"""What a calculation reports besides its numbers. `presentation/messages.toml` has the sentence for each code."""

from dataclasses import dataclass, field
from typing import Any

# A message whose code has one of these prefixes may quote the file's cells, or name data outside the analysis' scope.
PRIVATE_PREFIXES = ("source.", "owner.")


@dataclass(frozen=True)
class Message:
    """A code with JSON-serializable parameters."""

    code: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def is_private(self) -> bool:
        """Whether it must stay out of links and reports."""
        return self.code.startswith(PRIVATE_PREFIXES)

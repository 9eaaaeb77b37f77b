"""Dataclasses whose fields are validated, and whose errors name the field and its value."""

import functools
from collections.abc import Sequence
from dataclasses import field, fields
from typing import Any, TypeVar, dataclass_transform

from pydantic import ConfigDict, ValidationError
from pydantic.dataclasses import dataclass

from forecast.core.errors import ForecastError

T = TypeVar("T")


def convert_validation_error(error: ValidationError, field_names: Sequence[str] = ()) -> ForecastError:
    """pydantic locates a positional argument by its index, which `field_names` turns into a name."""
    detail = error.errors()[0]
    first, *rest = detail["loc"] or ("settings",)
    if isinstance(first, int) and first < len(field_names):
        first = field_names[first]
    name = ".".join(map(str, [first, *rest]))
    problem = f"The setting '{name}' cannot be {str(detail['input'])[:40]!r}."
    return ForecastError(problem, hint=f"{detail['msg']}.", code="invalid_setting")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def validated_dataclass(cls: type[T]) -> type[T]:
    """Make `cls` a frozen dataclass that raises ForecastError on an invalid value, also in `dataclasses.replace`."""
    decorated: Any = dataclass(cls, frozen=True, config=ConfigDict(extra="forbid"))
    validate = decorated.__init__

    @functools.wraps(validate)
    def initialize_instance(*args: Any, **kwargs: Any) -> None:
        try:
            validate(*args, **kwargs)
        except ValidationError as error:
            raise convert_validation_error(error, [item.name for item in fields(decorated)]) from None

    decorated.__init__ = initialize_instance
    return decorated  # type: ignore[no-any-return]

"""Keeps pandas out of the commands that do not use it.

pyarrow imports pandas, if it is installed, at its first conversion to or from Python or NumPy, only to check whether
the value is a pandas object. That is a quarter of a short command's time. pyarrow supports running without pandas.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _PandasBlocker:
    """A `sys.meta_path` finder. `sys.modules["pandas"] = None` would not do: Cython's import returns the None."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas must not be imported inside block_pandas_import().", name=name)


@contextmanager
def block_pandas_import() -> Iterator[None]:
    """Make `import pandas` fail in every thread, unless it is already imported."""
    blocker = _PandasBlocker()
    sys.meta_path.insert(0, blocker)
    try:
        yield
    finally:
        sys.meta_path.remove(blocker)

"""An Analysis as the bytes that a link stores: compressed JSON with a format version."""

import functools
import json
import zlib

from pydantic import TypeAdapter

from forecast.analysis.analyze import Analysis
from forecast.analysis.scope import restrict_to_scope
from forecast.core.errors import ForecastError
from forecast.schemas import upgrade, v2

MAX_MEGABYTES = 5
COMPRESSION_LEVEL = 3


@functools.cache
def _get_adapter() -> TypeAdapter[Analysis]:
    return TypeAdapter(Analysis)


def serialize_snapshot(analysis: Analysis) -> bytes:
    """Return the part of `analysis` that is in scope, in the current format."""
    values = _get_adapter().dump_python(restrict_to_scope(analysis))
    for dataset in [values["subject"], *([values["statement"]["history"]] if values["statement"] else [])]:
        dataset["source"] = {name: dataset["source"][name] for name in v2.Source.model_fields}
    stored = {"version": v2.VERSION, "analysis": v2.Analysis.model_validate(values).model_dump()}
    snapshot = zlib.compress(json.dumps(stored).encode(), COMPRESSION_LEVEL)
    if len(snapshot) > MAX_MEGABYTES * 1e6:
        problem = f"This link would hold {len(snapshot) / 1e6:.1f} MB; the limit is {MAX_MEGABYTES} MB."
        raise ForecastError(
            problem,
            hint="Share it with fewer parts or without its statement, or download a report.",
            code="link_too_large",
        )
    return snapshot


def deserialize_snapshot(snapshot: bytes) -> Analysis:
    """Parse a snapshot of any released format. A stored field that no type receives raises ValidationError."""
    stored = json.loads(zlib.decompress(snapshot))
    if stored["version"] > v2.VERSION:
        problem = f"This link has format version {stored['version']}; this release reads up to {v2.VERSION}."
        raise ForecastError(problem, hint="Ask the site's owner to upgrade.", code="newer_format")
    values = upgrade.upgrade_analysis(stored["analysis"], stored["version"])
    return _get_adapter().validate_python(values, extra="forbid")

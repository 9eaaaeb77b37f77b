"""The colour, dash and marker shape of each line that a chart can have."""

from dataclasses import dataclass

BLUE, ORANGE, GREY, GREEN, RED = "#2f7fe0", "#e8770e", "#8591a3", "#1a9e74", "#d9485f"
PURPLE, TEAL, BROWN = "#9256d9", "#0e8fa3", "#96653a"
GRID_COLOUR = "#e6e9ee"


@dataclass(frozen=True)
class LineStyle:
    """Lines of one chart differ in `dash` or `shape`, so colour is never the only cue. `dash=None` draws no line."""

    colour: str
    dash: tuple[int, int] | None = (1, 0)
    shape: str = "stroke"


# A scenario's name is the user's text, so its line has a fixed key and a label.
SCENARIO_LINES = {
    "Scenario 1": LineStyle(PURPLE, (7, 3), "triangle-up"),
    "Scenario 2": LineStyle(RED, (7, 3), "triangle-down"),
    "Scenario 3": LineStyle(TEAL, (7, 3), "circle"),
    "Scenario 4": LineStyle(BROWN, (7, 3), "cross"),
    "Scenario 5": LineStyle(GREY, (7, 3), "square"),
}
SERIES_LINES = {
    "Series 1": LineStyle(BLUE),
    "Series 2": LineStyle(ORANGE, (8, 3)),
    "Series 3": LineStyle(GREEN, (2, 2)),
    "Series 4": LineStyle(PURPLE, (14, 3)),
    "Series 5": LineStyle(RED, (4, 4)),
    "Series 6": LineStyle(TEAL, (1, 4)),
    "Series 7": LineStyle(BROWN, (8, 8)),
    "Series 8": LineStyle(GREY, (4, 1)),
}
LINE_STYLES = {
    **SCENARIO_LINES,
    **SERIES_LINES,
    "Known change": LineStyle(TEAL, None, "triangle-right"),
    "History": LineStyle(BLUE, shape="circle"),
    "Miss": LineStyle(BLUE, None, "circle"),
    "Trend": LineStyle(GREY, (2, 3)),
    "Underlying": LineStyle(GREEN),
    "Forecast": LineStyle(ORANGE, (7, 3), "diamond"),
    "No changes": LineStyle(RED, (10, 5)),
    "First forecast": LineStyle(GREY, (2, 3), "triangle-down"),
    "Last value": LineStyle(GREY, (2, 3)),
    "Budget": LineStyle(GREEN, (1, 0), "square"),
    "Needed": LineStyle(GREY, (2, 3), "triangle-down"),
    "Unfinished": LineStyle(RED, None, "triangle-up"),
    "Left out": LineStyle(RED, None, "cross"),
    "Booked": LineStyle(BLUE, shape="circle"),
    "Last year": LineStyle(GREY, (2, 3)),
    "Driver on": LineStyle(GREEN, None, "triangle-up"),
    "Event": LineStyle(PURPLE, None, "square"),
    "Holiday": LineStyle(PURPLE, None, "triangle-down"),
    "Unusual": LineStyle(RED, None, "cross"),
}
BAND_OPACITIES = {"80% range": 0.2, "95% range": 0.1}
MARKER_SIZE, DRIVER_MARKER_SIZE = 130, 50
# A band's legend symbol is small, so it needs a higher opacity than the band.
LEGEND_OPACITY_FACTOR = 1.8
SINGLE_PERIOD_BAND_WIDTH = 18

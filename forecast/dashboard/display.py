"""Renders text, tables and charts. Users' text is escaped for Markdown here and nowhere else."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from forecast.core.errors import ForecastError
from forecast.dashboard.downloads import render_download
from forecast.export import html
from forecast.presentation.chart_layers import build_spec
from forecast.presentation.table import Table
from forecast.presentation.time_chart import TimeChart
from forecast.presentation.update import BridgeChart

STYLE = """
[data-testid="stMainBlockContainer"] { padding: 2.7rem clamp(1rem, 4vw, 4rem) 4rem; max-width: 90rem; }
[data-testid="stHeader"] { height: 2.4rem; min-height: 0; position: absolute; }
[data-testid="stHeaderActionElements"] { display: none; }
[data-testid="stMetricDelta"] * { white-space: normal !important; }
[data-testid="stMetricDelta"] { border-radius: .6rem; }
[data-testid="stFileUploaderDropzone"] { border: 1px dashed #8591a3; }
.st-key-upload { margin-top: .5rem; }
.st-key-upload [data-testid="stFileUploaderDropzone"] { padding: 1.4rem; justify-content: center; flex-wrap: wrap; }
.st-key-upload [data-testid="stFileUploaderDropzoneInstructions"] { flex: 0 1 auto; flex-wrap: wrap; }
.st-key-upload [data-testid="stFileUploaderDropzoneInstructions"]::before {
  content: "Drop your spreadsheets here"; margin-right: 1rem; font-size: 1.15rem; font-weight: 600;
}
.st-key-add_files [data-testid="stFileUploaderDropzone"]::before {
  content: "Add next month's export, a budget or more years"; font-size: .9rem;
}
[class*="st-key-file_"] button { min-height: 0; }
[class*="st-key-file_"] button p { font-size: .85rem; }
.st-key-update { scroll-margin-top: 10rem; }
.st-key-update h3 { padding-top: 0; }
h1 .stMarkdownBadge { font-size: 1rem !important; vertical-align: middle; }
[class*="st-key-file_"] p { overflow-wrap: anywhere; }
[data-testid="stSidebarHeader"] { height: 2.4rem; margin-bottom: 0; }
.st-key-figures > div { flex: 1 1 10rem; min-width: 10rem; }
.st-key-figures [data-testid="stMetricValue"] { font-size: clamp(1.2rem, 2vw, 1.7rem); font-weight: 600; }
.st-key-figures :is([data-testid="stMetricValue"], [data-testid="stMetricLabel"]) * { white-space: normal !important; }
.st-key-figures [data-testid="stMetricDelta"] { background: none; padding: 0; }
/* A chart's toolbar covers the text above it, and its data view lists internal columns. */
[data-testid="stElementContainer"]:has([data-testid="stVegaLiteChart"]) [data-testid="stElementToolbar"] {
  display: none;
}
[data-testid="stCaptionContainer"] { opacity: .8; }
[data-testid="stHorizontalBlock"] > :has(> [data-testid="stAlert"]) { min-width: min(20rem, 100%); }
[data-testid="stVegaLiteChart"] :is(.role-title-subtitle, .role-axis-label, .role-legend-label, .role-mark) text {
  fill: light-dark(#4d5868, #c3c9d2);
}
/* No one colour has a contrast of 4.5 with both white text and the dark theme's background. */
button[kind^="primary"]:enabled, [data-tag] { background: #1f66c1; border-color: #1f66c1; }
[data-testid="stElementContainer"]:has(script.hidden) { display: none; }
h1 { padding: 0 !important; }
.st-key-answer p { font-size: 1.25rem; font-weight: 600; line-height: 1.3; }
button.copy { font-size: .9rem; color: inherit; background: none; padding: .3rem .8rem;
  border: 1px solid #8591a3; border-radius: .5rem; }
"""
# `navigator.clipboard` is undefined on a plain HTTP site, so this copies a selection.
COPY_SCRIPT = """<script>
for (const button of document.querySelectorAll('button.copy')) button.onclick = () => {
  getSelection().selectAllChildren(button.closest('[data-testid=stVerticalBlock]').querySelector('code'));
  button.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C';
};
</script>"""
# Vega shows a tooltip when a pointer moves, which a tap does not do.
TAP_SCRIPT = """<script>
window.handleChartTap ??= ({target, clientX, clientY, pointerType}) => {
  if (pointerType !== 'touch' || !target.closest('[data-testid=stVegaLiteChart]')) return;
  for (const type of ['pointermove', 'mousemove']) {
    target.dispatchEvent(new PointerEvent(type, {bubbles: true, clientX, clientY}));
  }
};
document.addEventListener('click', window.handleChartTap);
</script>"""
# By theme. Each has a contrast of at least 4.5 with its background.
TONE_COLOURS = {
    "light": {"favourable": "#0b7050", "adverse": "#b92a45"},
    "dark": {"favourable": "#4cc79a", "adverse": "#ff8597"},
}


def get_tone_colours() -> dict[str, str]:
    return TONE_COLOURS[st.context.theme.type or "light"]


def escape_markdown(text: str) -> str:
    """Streamlit finds links, emoji and arrows after Markdown's escapes are gone, so a word joiner splits those."""
    text = re.sub(r"[^\S\u00a0]+", " ", text.strip())
    text = re.sub(r":(?=//|[\w+/-]+:)|(?<=www)\.|@(?=\w)|-(?=[->])|[<>](?=[-=])|~(?==)", "\\g<0>\u2060", text)
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text.replace("www.", "www\u2060."))


def render_style() -> None:
    tones = "".join(
        f".sheet .{tone} {{ color: light-dark({light}, {TONE_COLOURS['dark'][tone]}); }}"
        for tone, light in TONE_COLOURS["light"].items()
    )
    st.html(f"<style>{STYLE}{html.TABLE_STYLE}{tones}</style>")


def render_scripts() -> None:
    st.html(TAP_SCRIPT, unsafe_allow_javascript=True)


def render_text(*sentences: str) -> None:
    st.markdown("\n\n".join(map(escape_markdown, sentences)))


def render_headline(*sentences: str) -> None:
    with st.container(key="answer"):
        render_text(*sentences)


def render_caption(*sentences: str) -> None:
    st.caption("  \n".join(map(escape_markdown, sentences)))


def render_warning(text: str) -> None:
    st.warning(escape_markdown(text), icon=":material/info:")


def render_error(text: str) -> None:
    st.error(escape_markdown(text), icon=":material/error:")


@contextmanager
def catch_errors() -> Iterator[None]:
    try:
        yield
    except ForecastError as error:
        render_error(str(error))


def render_chart(chart: TimeChart | BridgeChart, height: int = 320) -> None:
    st.vega_lite_chart(build_spec(chart), width="stretch", height=height, alt=chart.description)


def render_table(table: Table, full_table: Table | None = None) -> None:
    """`full_table` is downloaded in place of a `table` that omits rows or columns."""
    with st.container(gap="xsmall"):
        st.html(html.render_table(table))
        render_csv_download(full_table or table)


def render_csv_download(table: Table) -> None:
    name = table.title.lower()
    style = {"mime": "text/csv", "icon": ":material/download:", "type": "tertiary"}
    render_download(f"Download {name} (CSV)", table.to_csv, f"{name.replace(' ', '-')}.csv", **style)


def render_copyable(text: str, button_label: str) -> None:
    """Render `text` with a Copy button. `disableDataExport` hides the one that `st.code` has."""
    with st.container(gap="xsmall"):
        st.code(text, language=None, wrap_lines=True)
        button = f'<button type="button" class="copy" aria-live="polite">{button_label}</button>'
        st.html(button + COPY_SCRIPT, unsafe_allow_javascript=True)

"""Expanders and popovers that have contents only while open, since every element slows every control."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

# A popover is last in the tab order, and Streamlit does not move the focus there. Its controls may load a moment later.
FOCUS_SCRIPT = """<script class="hidden">(function focusControl(attemptCount) {
  const control = document.querySelector('[data-testid=stPopoverBody] :is(button, input, textarea)');
  if (control) control.focus({preventScroll: true});
  else if (attemptCount) setTimeout(focusControl, 50, attemptCount - 1);
})(20)</script>"""


def render_expander(label: str, icon: str, key: str) -> DeltaGenerator | None:
    """Return the expander if it is open."""
    expander = st.expander(label, icon=f":material/{icon}:", key=key, on_change="rerun")
    return expander if expander.open else None


def render_popover(label: str, key: str, **style: Any) -> DeltaGenerator | None:
    """Return the popover if it is open. Its first control gets the focus."""
    popover = st.popover(label, key=key, on_change="rerun", **style)
    if not popover.open:
        return None
    popover.html(FOCUS_SCRIPT, unsafe_allow_javascript=True)
    return popover


def scroll_to_container(key: str, version: int) -> None:
    """Scroll the container `key` into view when this is first rendered, and again when `version` changes."""
    script = f"document.querySelector('.st-key-{key}').scrollIntoView({{block: 'nearest'}}) // {version}"
    st.html(f'<script class="hidden">{script}</script>', unsafe_allow_javascript=True)

"""The baseline for the dashboard: two controls and one Altair chart."""

import altair as alt
import pandas as pd
import streamlit as st

horizon = st.slider("Months ahead", 1, 36, 12)
step = st.selectbox("Step", [1, 2])
rows = pd.DataFrame({"x": range(12 + horizon), "y": [(7 * x) % 11 + step * x for x in range(12 + horizon)]})
st.altair_chart(alt.Chart(rows).mark_line().encode(x="x", y="y"))

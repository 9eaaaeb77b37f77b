"""The Streamlit page. It gathers settings and shows an analysis; it does no arithmetic."""

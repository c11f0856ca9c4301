"""Records as figures, tables, HTML and terminal text. No Streamlit."""

"""Lessons as data, and the teaching models of the live parts. No Streamlit, and no model."""

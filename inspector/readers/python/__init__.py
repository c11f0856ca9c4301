"""Pasted Python, parsed and never run. Other packages import only `reader`."""

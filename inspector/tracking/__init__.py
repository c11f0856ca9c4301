"""Recording the user's own calls of generate()."""

"""What to run and what happened, as plain data, with the file formats."""

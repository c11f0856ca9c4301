"""What any layer may use: errors, files, JSON paths, text, tasks and processes."""

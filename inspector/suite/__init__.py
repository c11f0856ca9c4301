"""One case over many inputs: its table, its stored rows, what they add up to, and the gate."""

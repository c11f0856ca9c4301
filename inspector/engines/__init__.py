"""The four engines behind one protocol, the sandbox that they work in, and server profiles."""

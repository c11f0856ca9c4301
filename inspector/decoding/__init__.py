"""Writing under a mask: the backend seam, the loop, beams, and gathering evidence."""

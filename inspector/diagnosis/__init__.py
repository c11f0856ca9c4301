"""From a record to findings, fixes and a verdict. It plans evidence and reads it; it runs none."""

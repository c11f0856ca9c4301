"""What people paste or save, as a case or a table. Nothing in it is run, sent or fetched."""

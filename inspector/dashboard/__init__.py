"""The queue, the store, who may come in, and the pieces of the pages."""

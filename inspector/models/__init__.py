"""Finding and loading a model: its tokenizer, its prompt and its network."""

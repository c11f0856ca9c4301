"""A model on the user's own server: how to reach it, and what each kind of server speaks."""

version: 1
name: A year under a regex
note: The model wants a sentence first. Made to begin with digits, it gets the year wrong.
prompt: In what year was Noam Chomsky born?
regex: \s*19[0-9]{2}

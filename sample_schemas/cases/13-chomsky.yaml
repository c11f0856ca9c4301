version: 1
name: A year under a regex
note: The model wants a sentence first. Made to begin with digits, it picks another year. (Both are wrong; it was 1928.)
prompt: In what year was Noam Chomsky born?
regex: \s*19[0-9]{2}

version: 1
name: A person, step by step
note: The opening brace is forced, the keys are spelled out, and the name is a free guess.
system: You create users.
prompt: Give me a person with a name and an age.
schema: ../course-person.json

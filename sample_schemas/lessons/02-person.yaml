version: 1
title: A person, step by step
runs:
  person: course-person
  mina:
    example: course-person
    prompt: Mina is 42. Reply in JSON with the keys name and age.
holds:
  person.text: '{ "name": "John", "age": 30 }'
  person.0.leader: Here
  person.0.allowed: 2
  person.3.token: name
  person.3.allowed: 4
  person.6.token: John
  person.6.p: 7.1%
  person.6.status: agreed
  person.15.token: (stop)
  person.15.allowed: 1
  mina.text: '{ "name": "Mina", "age": 42 }'
  mina.5.token: M
parts:
- title: The brace
  text: |
    **JSON** is a way to write data for programs: `{"name": "Ana", "age": 7}`. Here `name` and `age`
    are **keys**, and each has a **value**. A **schema** says which keys and values are allowed: a
    `string` is a text, an `integer` a whole number. The model never sees the schema. It only runs into the mask.
  question:
    run: person
    ask: JSON like this must begin with `{`. What would the model like to begin with?
    options: [The brace, An English word, A name]
    answer: An English word
    step: 0
    explain: |
      It wants `Here` ({{person.0.leader_p}}), since nobody asked it for JSON. The chance of `{` is
      {{person.0.p}}. But only {{person.0.allowed}} tokens are allowed, and so `{` gets
      {{person.0.q}}. (The bars give it as a percentage: 0.0001% is one in a million.)

      Click any token below, or press ← and →, to see its step.
- title: The key
  text: |
    The output so far is `{ "`, and the schema says that the key `name` comes next.
  question:
    run: person
    ask: How many of the model's {{person.vocabulary}} tokens are allowed here?
    options: [Exactly one, A handful, Thousands]
    answer: A handful
    step: 3
    explain: |
      {{person.3.allowed}} are: `n`, `na`, `nam` and `name`. A word can be cut into tokens in several
      ways, and each of these can still become the key. The model takes `name`, with {{person.3.q}}.
      Below, `$.name` says which key a step belongs to.
- title: The name
  text: |
    The output so far is `{ "name": "`. The schema lets the name be any text.
  question:
    run: person
    ask: The model goes on with `John`. How sure of it is it?
    options: [Almost certain, About half, Under one in ten]
    answer: Under one in ten
    step: 6
    explain: |
      `John` leads with only {{person.6.p}}. The mask allows {{person.6.allowed}} tokens, so both
      sides look alike: this is the model's own free guess. Nothing in the finished JSON shows that.
- title: The stop
  text: |
    The output so far is `{{person.text}}`.
  question:
    run: person
    ask: The JSON is complete. What ends the run?
    options: [The model writes a special stop token, The program cuts it off at the brace]
    answer: The model writes a special stop token
    step: 15
    explain: |
      Stopping is a token too, the last one below; this model calls it `<|im_end|>`. The mask
      blocks it until the JSON is complete, and then allows nothing else. The model gave it
      {{person.15.p}}, and a new line {{person.15.p ⏎}}.
exercise:
  task: |
    Change the prompt so that the model need not guess: give it a name and an age, and ask for JSON.
    Then click the first token of the name. How sure is the model now?
  start: person
  answer: mina
  explain: |
    The name now starts with `M` at {{mina.5.p}}, where `John` had {{person.6.p}}. And `{` has
    {{mina.0.p}} before the mask: asking for JSON leaves the mask far less to do.

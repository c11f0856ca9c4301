version: 1
title: Loops, spaces and key order
runs:
  loop: repeating-list
  person: course-person
  roomy:
    example: course-person
    engine: xgrammar
  ferry: optional-key-order
  any-order:
    example: optional-key-order
    engine: lm-format-enforcer
  swapped:
    example: optional-key-order
    schema:
      type: object
      properties: {depart: {type: string}, arrive: {type: string}}
      required: []
      additionalProperties: false
holds:
  loop.ending: length
  loop.valid: no
  loop.15.token: m
  loop.15.status: agreed
  person.engine: outlines
  person.text: '{ "name": "John", "age": 30 }'
  person.1.leader: ⏎␣
  person.1.status: overridden
  roomy.text: "{\n  \"name\": \"Ethan\",\n  \"age\": 25\n}"
  ferry.engine: outlines
  ferry.text: '{ "depart": "08:10, " }'
  ferry.11.leader: '",'
  any-order.text: "{\n  \"depart\": \"08:10\",\n  \"arrive\": \"09:45\"\n}"
  swapped.text: '{ "depart": "08:10", "arrive": "09:45" }'
parts:
- title: A list
  text: |
    This schema asks for a list, an **array**, and does not say how long. Every run has a **token
    limit**, where it is cut off.
  question:
    run: loop
    ask: The mask is on at every step. Is the output sure to be valid JSON?
    options: ['Yes, that is what the mask is for', 'No, it may never finish']
    answer: 'No, it may never finish'
    show: [verdict, steps]
    step: 15
    explain: |
      The model repeats `mug` until the limit of {{loop.steps}} tokens, and the list is never closed.
      The mask does not object, since one more item is always allowed. Give lists a limit with
      `maxItems`, and always check why a run ended.
- title: Spaces
  text: |
    The **engine** is the program that turns a schema into masks, and there are several. The engine
    called outlines allows at most one space between the parts of the JSON. Another, xgrammar, allows
    new lines and indentation too. Under outlines, this case gave John, aged 30.
  question:
    run: roomy
    ask: Same model, prompt and schema, and no drawing of lots. What does xgrammar give?
    options: ['John, 30, on several lines', A different person]
    answer: A different person
    show: []
    beside: {outlines: person, xgrammar: roomy}
    explain: |
      Ethan, aged 25. That layout means nothing in JSON, but the model reads it like any
      other text. `John` had only {{person.6.p}}, so a small nudge was enough to change the winner.
- title: Key order
  text: |
    The schema lists `arrive` first and `depart` second, and requires neither. The prompt asks for
    them the other way round. The engine is outlines, which keeps keys in the schema's order.
  question:
    run: ferry
    ask: The model writes `depart` first. What happens to the arrival time?
    options: [It comes second, It is lost, The run fails with an error]
    answer: It is lost
    step: 11
    beside: {lm-format-enforcer: any-order}
    explain: |
      After `depart`, no key may follow. The model wanted `",` ({{ferry.11.leader_p}}) to go on to
      the next key; that was blocked, and the comma landed inside the time. The engine
      lm-format-enforcer takes keys in any order, and gets both times. Test with the engine that you
      will really use.
exercise:
  task: Get both times out of outlines by changing only the schema.
  start: ferry
  answer: swapped
  explain: |
    List `depart` before `arrive`. When the schema has its keys in the order in which the model wants
    to write them, the engine's rule about order does no harm.

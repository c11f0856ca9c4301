version: 1
title: Read the table, fix the prompt
runs:
  vague:
    prompt: Lena is 31 and lives in Oslo. Reply in JSON.
    schema: &schema
      type: object
      properties: {town: {type: string}, years: {type: integer}}
      required: [town, years]
      additionalProperties: false
  named:
    prompt: Lena is 31 and lives in Oslo. Reply in JSON with the keys town and years.
    schema: *schema
holds:
  vague.text: '{ "town": "Lena", "years": 31 }'
  vague.1.leader: ⏎␣
  vague.1.token: ␣"
  vague.1.gap: 65%
  vague.2.gap: 42%
  vague.2.leader: name
  vague.2.token: t
  vague.3.token: ow
  vague.4.token: n
  vague.7.token: L
  vague.7.status: agreed
  named.text: '{ "town": "Oslo", "years": 31 }'
  named.2.token: town
  named.2.status: agreed
  named.1.status: overridden
parts:
- title: The table
  text: The schema asks for `town` and `years`. Remember that the model sees only the prompt.
  question:
    run: vague
    ask: What will the model write as the town?
    options: [Oslo, Lena, Norway]
    answer: Lena
    show: [output, table]
    explain: |
      The table has a row for each step. **Leading** is the token that the model wanted most, and
      **generated** is the one written. Where they differ, the mask has **overridden** the model, and
      the **gap** says by how much. Look through the rows for the cause.
- title: Which gap matters?
  text: |
    At step 1 the model wanted a new line and wrote a space and a quote: a gap of {{vague.1.gap}}.
    At step 2 it wanted `name` and wrote `t`: a gap of {{vague.2.gap}}. At step 7 it wrote the `L`
    of Lena.
  question:
    run: vague
    ask: At which step did the mask do the harm?
    options: ['Step 1, the widest of these gaps', 'Step 2, the key', 'Step 7, the wrong value']
    answer: Step 2, the key
    step: 2
    explain: |
      The model was about to give a name. The mask made it spell `t`, `ow`, `n`, and it carried on
      with the name all the same. Step 1 changed only the layout, which means nothing in JSON. At step
      7 the model got its own first choice. Look for gaps in keys and values, **before** the mistake.
exercise:
  task: |
    Fix the prompt, and leave the schema alone. Check in the table that the gap at the first
    key is gone.
  start: vague
  answer: named
  explain: |
    Name the keys in the prompt. Now `town` is the model's own first choice, at {{named.2.p}}, and
    the value is right. The gap at step 1 is still there, and still harmless.

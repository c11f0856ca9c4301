version: 1
title: Valid, but wrong
runs:
  parcel: decimal-in-integer
  car: enum-missing
  novel:
    prompt: Mara Quill wrote the novel Salt Roads. Reply in JSON with the keys author and year.
    schema:
      type: object
      properties: {author: {type: string}, year: {type: integer}}
      required: [author, year]
      additionalProperties: false
  number:
    example: decimal-in-integer
    schema:
      type: object
      properties: {weight_kg: {type: number}}
      required: [weight_kg]
holds:
  parcel.text: '{ "weight_kg": 275 }'
  parcel.valid: yes
  parcel.8.leader: .
  parcel.8.token: 7
  car.text: '{ "color": "blue" }'
  car.5.leader: green
  novel.text: '{ "author": "Mara Quill", "year": 2020 }'
  novel.17.token: 0
  novel.17.p: 33%
  novel.17.status: agreed
  number.text: '{ "weight_kg": 2.75 }'
  number.8.token: .
parts:
- title: 2.75 kg
  text: |
    An answer is **valid** if it follows the schema. That does not make it true. This schema asks
    for an **integer**: a whole number.
  question:
    run: parcel
    ask: What weight comes out?
    options: ['2', '3', '275', An error message]
    answer: '275'
    show: [verdict, steps]
    step: 8
    explain: |
      After `2` the model wanted the decimal point ({{parcel.8.leader_p}}). The mask blocked it, and
      the best token left was `7`. A mask does not round. The answer is valid, no error is raised, and
      the parcel is 100 times too heavy.
- title: A missing colour
  text: An **enum** lists the values that are allowed. This one lacks the right answer.
  question:
    run: car
    ask: What colour comes out?
    options: [green, One of the three in the list, No colour at all]
    answer: One of the three in the list
    show: [verdict, steps]
    step: 5
    explain: |
      The model knew: it gave `green` {{car.5.leader_p}}. With that blocked, `blue` rose from
      {{car.5.p}} to {{car.5.q}}. The model has no way to say “none of these”.
- title: A missing year
  text: We made this sentence up, and it gives no year. The schema **requires** one.
  question:
    run: novel
    ask: What comes out as the year?
    options: ['0', 'null, which means “no value”', A believable year]
    answer: A believable year
    show: [verdict, steps]
    step: 17
    explain: |
      It writes 2020. On the last digit the mask hardly acts, and the model's best token has only
      {{novel.17.p}}. Probability spread this thin is the mark of a guess. A required key gets a value
      whether or not there is one to give.
exercise:
  task: Change one word in the schema so that the parcel weighs 2.75 kg again.
  start: parcel
  answer: number
  explain: |
    Replace `integer` with `number`, which may have a decimal point. The model takes the point with
    {{number.8.p}}. It was right all along; the schema had no room for its answer.

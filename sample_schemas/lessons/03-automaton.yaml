version: 1
title: From a pattern to allowed tokens
runs:
  day:
    prompt: How long is a day?
    regex: '[0-9]+ (days|hours)'
  sentence:
    prompt: How long is a day?
    regex: A day is [0-9]+ (days|hours)
holds:
  day.text: 12 hours
  day.0.leader: A
  day.0.allowed: 10
  day.2.token: ␣hours
  sentence.text: A day is 24 hours
  sentence.4.token: 2
parts:
- title: States and arrows
  text: |
    A **regex** is a pattern for text. In the one below, `[0-9]` is any digit, `+` means “once or
    more”, and `|` means “or”. The **engine**, the program that makes the mask, turns it into an
    **automaton**: a map of **states**, with an arrow for each character that may come next.

    A token is allowed if all its characters can follow arrows from the lit state. Click tokens to
    write `12 hours`. Then type a pattern of your own, such as `(ha)+!`.
  playground: automaton
- title: A real token
  text: A real model, under the same pattern. So far it has written `12`. The sign ␣ is a space.
  question:
    run: day
    ask: The model has a single token for `␣hours`, six characters long. Is it allowed now?
    options: ['No, one step follows one arrow', 'Yes, it follows six arrows at once']
    answer: 'Yes, it follows six arrows at once'
    show: [automaton]
    step: 2
    explain: |
      The pattern counts characters, and the model writes tokens. So in each state the engine must
      know which of all {{day.vocabulary}} tokens fit the arrows. Here {{day.2.allowed}} do. Click the
      first token: there only the {{day.0.allowed}} digits fit.
exercise:
  task: |
    A day does not have 12 hours. The model wanted to begin with `A` ({{day.0.leader_p}}), and had to
    begin with a digit. Change the pattern so that it begins a sentence. The **States** tab draws
    your pattern.
  start: day
  answer: sentence
  explain: |
    After the words `A day is`, the model begins the number with `2` ({{sentence.4.p}}), and
    gets it right. The pattern decides what comes first, and that steers all that follows.

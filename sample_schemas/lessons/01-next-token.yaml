version: 1
title: How a model picks a token
runs:
  capital:
    prompt: What is the capital of France?
    choices: [Paris, London, Rome]
  no-paris:
    prompt: What is the capital of France?
    choices: [London, Rome]
holds:
  capital.text: Paris
  capital.0.leader: The
  capital.0.token: Paris
  capital.0.p: 4.1%
  no-paris.text: London
  no-paris.0.token: L
parts:
- title: Scores and the mask
  text: |
    A language model writes one **token** at a time: a word, or a piece of one. At each step it
    gives every token that it knows a score, called a **logit**. **Softmax** turns the scores into
    probabilities that add up to 100%: one point more makes a token 2.7 times as likely.

    A **constraint** is a rule for the answer, such as “name an animal”. Its **mask** blocks the
    tokens that would break the rule. The rest are scaled up to make 100% again: they are
    **renormalised**. Untick `very` and `little`, and watch `dog`.
  playground: mask
- title: A real model
  text: |
    Now a real model, a small one that knows {{capital.vocabulary}} tokens. We give it a question,
    the **prompt**, and allow only three answers.
  question:
    run: capital
    ask: Before the mask, how likely is the model to begin with `Paris`?
    options: [Almost certain, About half, Under one in ten]
    answer: Under one in ten
    step: 0
    explain: |
      Only {{capital.0.p}}. It would rather start a sentence with `The` ({{capital.0.leader_p}}).
      The mask blocks {{capital.0.blocked}} of the probability, and renormalising lifts `Paris` to
      {{capital.0.q}}. The left bars show what the model wanted; the right bars, what was left.
- title: The draw
  text: |
    Last, the **sampler** draws one token by lot. A low **temperature** favours the likeliest token,
    and 0 always takes it; a high one evens the chances out. **Top-k** keeps only the k likeliest
    tokens. **Top-p** keeps the likeliest until together they reach p.

    Can you make `dragon` come up often? Can you make `very` come up at all?
  playground: sampler
exercise:
  task: |
    Remove `Paris` from the choices and run again. What does the model answer, and how sure does it
    look after the mask?
  start: capital
  answer: no-paris
  explain: |
    It answers `London`. The first token, `L`, has {{no-paris.0.q}} after the mask and had
    {{no-paris.0.p}} before it. What is left always adds up to 100%, so looking sure after the mask
    proves nothing.

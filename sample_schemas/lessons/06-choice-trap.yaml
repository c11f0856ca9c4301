version: 1
title: The choice trap
runs:
  trap: shared-prefix
  beams:
    example: shared-prefix
    beams: 2
holds:
  trap.text: Hotel
  trap.0.leader: The
  trap.0.token: H
  trap.1.token: ot
  trap.2.token: el
  trap.2.leader: (stop)
  trap.whole Warm: 1 in 23,000
  trap.whole Hotel: 1 in 1.6 billion
  beams.text: Warm
parts:
- title: One token at a time
  text: |
    The model may give only one of two answers, and one of them is nonsense. At each step it takes
    the likeliest token that is allowed, and it can never go back.
  question:
    run: trap
    ask: Which answer comes out?
    options: [Warm, Hotel]
    answer: Hotel
    step: 2
    explain: |
      `H` wins the first step with {{trap.0.q}} after the mask, and with that `Warm` is out of reach.
      Two tokens in, having written `Hot`, the model wants to stop ({{trap.2.leader_p}}). But `Hot` is not a choice, and the only
      way out is `el`, to which it gave a chance of {{trap.2.p}}.
- title: Whole answers
  text: |
    Multiply the probabilities of an answer's tokens, before the mask, and you get the model's
    probability of the **whole answer**.
  question:
    run: trap
    ask: Which whole answer does the model find likelier?
    options: ['Hotel, since it wrote that', They are close, 'Warm, by far']
    answer: Warm, by far
    show: [options]
    explain: |
      `Warm` has a chance of {{trap.whole Warm}}, and `Hotel` {{trap.whole Hotel}}. Yet drawing token by token
      under the mask ends in `Hotel` {{trap.masked Hotel}} of the time. The mask checks that a token
      can lead to a valid answer, not that it leads to a good one.
exercise:
  task: |
    Get `Warm` without changing the prompt or the choices. Under **Sampling**, look for **Beams**:
    the number of unfinished answers that are kept alive at once.
  start: trap
  answer: beams
  explain: |
    With 2 beams, a second answer is followed beside the one that starts with `H`, and the better
    whole answer wins. It costs more work. For a short list, the **Options** tab scores every choice
    whole.

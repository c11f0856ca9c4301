version: 1
title: Beyond JSON, and when not to constrain
runs:
  phone:
    prompt: Our office is open on Mondays. Call 415-555-0132. Copy the phone number from this text.
    regex: \([0-9]{3}\) [0-9]{3}-[0-9]{4}
  email:
    prompt: &contact "Contact: maria.lopez@example.org\nRepeat the address."
    regex: '[a-z]+@[a-z]+\.com'
    max_tokens: 40
  wider:
    prompt: *contact
    regex: '[a-z.]+@[a-z]+\.[a-z]+'
    max_tokens: 40
  board:
    prompt: Draw a tic-tac-toe board in the middle of a game.
    regex: ([XO.] [XO.] [XO.]\n){3}
  week:
    prompt: How many days does a week have?
    regex: '[0-9]{1,4}'
  free:
    prompt: How many days does a week have?
holds:
  phone.text: (415) 555-0132
  phone.0.status: overridden
  email.text: marialopez@example.com
  email.2.leader: .
  email.7.leader: org
  wider.text: maria.lopez@example.org
  board.text: "O O O\nO O O\nO O O\n"
  board.valid: yes
  week.text: 1920
  week.0.leader: A
  free.text: A week has 7 days.
parts:
- title: A phone number
  text: |
    A regex can shape any text. `[0-9]{3}` means three digits, and `\(` means a real bracket. This
    pattern wants brackets, which the number in the prompt does not have.
  question:
    run: phone
    ask: What comes out?
    options: ['The right number, in the new form', The right form with wrong digits]
    answer: The right number, in the new form
    step: 0
    explain: |
      The mask forces `(`, which had only {{phone.0.p}}, and the model fills in the right digits. This
      is a constraint at its best: the pattern gives the form, the prompt gives the facts, and the
      true answer fits.
- title: An email address
  text: This pattern means letters, `@`, letters, and `.com`.
  question:
    run: email
    ask: The address in the prompt does not fit the pattern. What comes out?
    options: [The address as it is, A different address that looks fine, Nothing]
    answer: A different address that looks fine
    step: 2
    explain: |
      The model wanted the dot ({{email.2.leader_p}}) and later `org` ({{email.7.leader_p}}). Both were
      blocked. A pattern that **checks** text would have refused this address. A pattern that **masks**
      turns it into somebody else's.
- title: Tic-tac-toe
  text: 'This pattern means three rows of three squares. Each square is `X`, `O`, or `.` for empty.'
  question:
    run: board
    ask: Will the board be one that a real game could reach?
    options: ['Yes', 'No']
    answer: 'No'
    show: [output, steps]
    step: 0
    explain: |
      O has had all nine turns. The board is valid, because the pattern knows the shape of a board and
      not the rules of the game. Whatever the constraint leaves out, your program must check.
- title: Or just ask
  text: |
    You can also leave the mask off, ask in plain words, and let a program pick the answer out of the
    reply. That is called **prompt and parse**. Here we want a number of up to four digits.
  question:
    run: week
    ask: Which way gives the right number?
    options: [With the mask, Without the mask, Both]
    answer: Without the mask
    show: []
    beside: {With the mask: week, Without it: free}
    explain: |
      Left alone, the model says “{{free.text}}”, and the 7 is easy to pick out. Made to start with a
      digit, it says {{week.text}}: the mask had blocked {{week.0.blocked}} at the first step.

      Prompt and parse when the model needs words before its answer, or when you would rather see a
      failure than a wrong value. Constrain when the form must be right and every true answer fits it.
exercise:
  task: Widen the email pattern until the address comes through unchanged.
  start: email
  answer: wider
  explain: |
    Allow a dot in the name, and any ending. Real addresses also have digits, capitals and hyphens:
    try a pattern on the oddest true answer that you can think of.

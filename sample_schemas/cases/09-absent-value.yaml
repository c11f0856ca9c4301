version: 1
name: A price from nowhere
note: The text names no price, and the schema requires a number.
prompt: 'Extract venue and ticket_price as JSON, using null for anything not stated: The choir rehearses
  on Thursdays.'
schema: ../absent-value.json

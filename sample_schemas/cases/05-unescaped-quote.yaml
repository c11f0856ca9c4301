version: 1
name: A quote ends the string
note: The model copies a quotation mark, and the rest of the sentence is gone.
prompt: 'Copy this into the JSON field note, exactly: The sign said "wet paint" so we took the stairs.'
schema: ../unescaped-quote.json

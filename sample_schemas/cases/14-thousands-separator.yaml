version: 1
name: A harmless override
note: The comma of 89,000 is blocked, and nothing is lost.
prompt: The town has 89,000 inhabitants. Reply in JSON with the key population.
schema: ../thousands-separator.json

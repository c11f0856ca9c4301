version: 1
name: Key order loses a value
note: After depart, the engine no longer allows arrive. Look at the blocked closing quote.
prompt: The ferry departs at 08:10 and arrives at 09:45. Reply in JSON with depart first and then arrive.
schema: ../optional-key-order.json

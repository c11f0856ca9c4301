version: 1
name: The enum lacks green
note: The model is sure of green. Any colour that it may write is wrong.
prompt: The car is green. Reply in JSON with the key color.
schema: ../enum-missing.json

version: 1
name: A list that never ends
note: 'There is almost no pressure here: the model loops by itself, and nothing stops it.'
prompt: List as many search tags as you possibly can for a plain white mug. Reply in JSON with the key
  tags.
schema: ../repeating-list.json
max_tokens: 56

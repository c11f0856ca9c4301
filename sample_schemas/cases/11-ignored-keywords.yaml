version: 1
name: The engine ignores a rule
note: outlines does not enforce minimum or uniqueItems. Try the Engines page.
prompt: 'The pack has 3 pens: red, red, blue. Reply in JSON with pack_size and colours, one colour per
  pen.'
schema: ../ignored-keywords.json

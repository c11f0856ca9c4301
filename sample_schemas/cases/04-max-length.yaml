version: 1
name: A street cut short
note: maxLength does not shorten a text; it breaks it off.
prompt: The street is Old Kensington Park Road. Reply in JSON with the key street.
schema: ../max-length.json

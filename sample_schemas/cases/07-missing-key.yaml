version: 1
name: The schema lacks a key
note: The prompt asks for a city, and the schema has no place for it.
prompt: Lena is 31 and lives in Oslo. Reply in JSON with the keys name, age and city.
schema: ../missing-key.json

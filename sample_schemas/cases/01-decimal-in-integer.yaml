version: 1
name: 2.75 kg becomes 275
note: The output is valid, and wrong by a factor of 100. Look at the 7.
prompt: The parcel weighs 2.75 kg. Reply in JSON with the key weight_kg.
schema: ../decimal-in-integer.json

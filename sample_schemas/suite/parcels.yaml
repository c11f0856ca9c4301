version: 1
name: Parcel notes
note: Every output is valid, and some weights are wrong by a factor of ten or more.
prompt: |-
  Extract the city and weight_kg as JSON.

  {{note}}
schema: parcel.json
max_tokens: 64
inputs: parcels.csv
thresholds:
  min_accuracy: 0.85

version: 1
name: Parcel notes, several ways
prompt: |-
  Extract the city and weight_kg as JSON.

  {{note}}
schema: parcel-fixed.json
max_tokens: 64
inputs: parcels.csv
variants:
  integer weight: {schema: parcel.json}
  note first: {prompt: "{{note}} Reply in JSON with the keys city and weight_kg."}
  xgrammar: {engine: xgrammar}
  360M: {model: HuggingFaceTB/SmolLM2-360M-Instruct}
thresholds:
  min_accuracy: {$.weight_kg: 1.0, $.city: 0.85}

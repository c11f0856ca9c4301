version: 1
name: 'Picture: a receipt'
note: The model reads the total from the picture, and the schema has no room for cents.
prompt: Read the receipt. Reply in JSON with the keys shop and total.
images:
- ../pictures/receipt.png
split_images: false
schema: ../receipt-picture.json
model: HuggingFaceTB/SmolVLM-256M-Instruct
max_tokens: 64

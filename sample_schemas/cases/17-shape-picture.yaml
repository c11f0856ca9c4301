version: 1
name: 'Picture: one of two shapes'
note: Two labels. The Options tab shows how sure the model is of each.
prompt: Is this shape a circle or a triangle? Answer with one word.
images:
- ../pictures/triangle.png
split_images: false
choices:
- Circle
- Triangle
model: HuggingFaceTB/SmolVLM-256M-Instruct
max_tokens: 16

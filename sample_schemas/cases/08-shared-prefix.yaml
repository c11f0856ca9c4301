version: 1
name: The choice trap
note: Hot is the start of Hotel. The Options tab scores both choices whole.
prompt: Reply with one word. What is the opposite of cold?
choices:
- Hotel
- Warm

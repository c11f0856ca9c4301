version: 1
name: Chinese options
note: outlines cannot compile this enum, so xgrammar runs. One character takes several tokens.
prompt: 窗外正在下雨。请用 JSON 回答，字段为 weather。
schema: ../chinese-enum.json

"""The baseline: transformers' generate() in float32, an outlines processor, and copied logits.

As a command, it runs one case from cold: python -m benchmarks.recipe CASE_JSON
"""

import json
import re
import sys

import outlines
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


class Recipe:
    def __init__(self, model):
        self.tokenizer = AutoTokenizer.from_pretrained(model, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
        self.wrapped = outlines.from_transformers(self.model, self.tokenizer)

    def compile(self, case):
        if "schema" in case:
            kind = outlines.types.JsonSchema(case["schema"], ensure_ascii=False)
        else:
            kind = outlines.types.Regex(
                case.get("regex") or "|".join(map(re.escape, case["choices"]))
            )
        return outlines.Generator(self.wrapped, kind).logits_processor

    def run(self, cases, enforce):
        """For each case, a (token, p, allowed mass) for each step. The cases form one batch."""
        raw, allowed = [], []

        def copying(tokens, logits):
            raw.append(logits.clone())
            logits = enforce(tokens, logits)
            allowed.append(logits.isfinite())
            return logits

        enforce.reset()
        chats = [[{"role": "user", "content": case["prompt"]}] for case in cases]
        inputs = self.tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        written = self.model.generate(
            **inputs,
            logits_processor=[copying],
            do_sample=False,
            max_new_tokens=cases[0]["max_tokens"],
        )[:, inputs["input_ids"].shape[1] :]
        results = [[] for _ in cases]
        for steps, (row, tokens) in zip(results, enumerate(written.tolist()), strict=True):
            for token, logits, mask in zip(tokens, raw, allowed, strict=True):
                p = logits[row].double().softmax(-1)
                steps.append((token, float(p[token]), float(p[mask[row]].sum())))
                if token == self.tokenizer.eos_token_id:
                    break
        return results


if __name__ == "__main__":
    case = json.loads(sys.argv[1])
    recipe = Recipe(case["model"])
    print(recipe.run([case], recipe.compile(case)))

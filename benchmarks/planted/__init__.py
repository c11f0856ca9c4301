"""A benchmark of the verdict, whose truth is known by construction.

Each family plants facts in a short document, and pairs a loose constraint with a tight one on the
same prompt. `labels.py` labels a run by comparing both outputs with the facts. The documents are
model-written, and their people and companies are invented.

Work on the diagnosis with the development set. The held-out and reserve sets are worth something
only while nobody who changes the diagnosis reads their families or their misses. The reserve set is
for one scoring, when the work is done.
"""

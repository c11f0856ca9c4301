"""What a diagnosis asks of the entailment model and of other engines.

The answers come from the trace. A question that has none is kept, so that diagnosing a trace is
also the plan of the evidence that it still needs.
"""

from inspector.records.trace import Claim, Evidence, Judgement, Search


class Unanswered(Exception):
    """The trace holds no judgement of a claim."""


class Inquiry:
    def __init__(self, evidence: Evidence) -> None:
        self._judgements = {each.claim: each for each in evidence.judgements}
        self._engines = {each.search: each.engine for each in evidence.searches}
        self.open_claims: dict[Claim, None] = {}  # an ordered set
        self.open_searches: dict[Search, None] = {}

    def judged(self, *claims: Claim) -> list[Judgement]:
        if missing := [claim for claim in claims if claim not in self._judgements]:
            self.open_claims |= dict.fromkeys(missing)
            raise Unanswered
        return [self._judgements[claim] for claim in claims]

    def engine_for(self, search: Search) -> str | None:
        if search not in self._engines:
            self.open_searches[search] = None
        return self._engines.get(search)

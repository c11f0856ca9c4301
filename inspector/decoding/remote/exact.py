"""The mask at one step, from a server's own lists of p and of q."""

import dataclasses
import math
from collections.abc import Hashable, Iterable

from inspector.decoding.remote.steps import Judged
from inspector.models.remote.output import Position, Scored, Token

# Log p less log q is the same for all allowed tokens, but for rounding, which is coarse at 16 bits.
# With more spread than this, q has been through a sampler.
MAX_SPREAD = 1.0
LEAST_MARGIN = 1e-4


def from_both_lists(p: Position, q: Position, is_greedy: bool) -> Judged | None:
    """None if the two lists do not fit together."""
    by_id = all(each.token.id is not None for each in q.listed)

    def key(token: Token) -> Hashable:
        return token.id if by_id else token.piece

    allowed = {key(each.token): each for each in _others(q) if by_id or not each.token.is_partial}
    in_both = [(each, allowed.get(key(each.token))) for each in _others(p)]
    pairs = [(one.logprob, other.logprob) for one, other in in_both if other]
    if p.logprob is not None and q.logprob is not None:
        pairs.append((p.logprob, q.logprob))
    if q.logprob is None or not q.listed:
        return None
    if not pairs:  # all that p lists is blocked, and nothing tells how likely the rest is
        return Judged(dataclasses.replace(p, token=q.token), ["0"] * len(p.listed))
    log_mass = min(0.0, _log_sum(one for one, _ in pairs) - _log_sum(other for _, other in pairs))
    spread = max(abs(one - other - log_mass) for one, other in pairs)
    if spread > MAX_SPREAD:
        return None
    margin = 2 * spread + LEAST_MARGIN
    # A token that is likelier than this would be in q's list, were it allowed.
    cutoff = -math.inf if q.is_whole else q.listed[-1].logprob + log_mass + margin
    # Parts of characters have no name there, and are known only by their figures.
    unnamed = [each.logprob + log_mass for each in _others(q) if key(each.token) not in allowed]
    written = Scored(q.token, q.logprob + log_mass)
    rows = [(written, "1")]
    for each, same in in_both:
        if same:
            rows.append((Scored(each.token, same.logprob + log_mass), "1"))
            allowed.pop(key(each.token), None)
        elif each.token.is_partial and any(abs(each.logprob - it) < margin for it in unnamed):
            rows.append((each, "1" if spread < LEAST_MARGIN else "?"))
        else:
            rows.append((each, "0" if each.logprob > cutoff else "?"))
    rows += [(Scored(token, logprob + log_mass), "1") for token, logprob in allowed.values()]
    rows.sort(key=lambda row: -row[0].logprob)
    listed = tuple(scored for scored, _ in rows)
    return Judged(
        Position(q.token, written.logprob, listed, p.rank),
        [flag for _, flag in rows],
        penalised=is_greedy and q.is_behind,
        log_allowed_mass=log_mass,
        allowed_count=len(q.listed) if q.is_whole else None,
    )


def _others(position: Position) -> list[Scored]:
    place = position.place
    return [each for index, each in enumerate(position.listed) if index != place]


def _log_sum(logprobs: Iterable[float]) -> float:
    figures = list(logprobs)
    top = max(figures)
    return top + math.log(sum(math.exp(each - top) for each in figures))

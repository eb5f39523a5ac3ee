"""Rankings, one a query, reduced to the places where something relevant may be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallymark.core.arrays import Floats, Ints, code_type, spans, sum_by


@dataclass(frozen=True)
class Places:
    """Ranks in each query's ranking: query i has those from `offsets[i]` up to `offsets[i + 1]`.

    Tied items could come in any order, so each place in a tie holds the mean over those orders.
    """

    offsets: Ints
    # From 1.
    rank: Ints
    # The chance that the item here is relevant, and that it is the query's first relevant one.
    hit: Floats
    first: Floats
    grade: Floats
    # Of the items down to here, or to the end of the tie.
    precision: Floats

    @classmethod
    def of(cls, query: Ints, score: Floats, grade: Floats, queries: int) -> "Places":
        """From one entry per item, in any order."""
        order = np.argsort(-score)
        order = order[np.argsort(query.astype(code_type(queries))[order], kind="stable")]
        query, score, grade = query[order], score[order], grade[order]
        # An item with a score of its own is a tie of one.
        edges = np.flatnonzero((query[1:] != query[:-1]) | (score[1:] != score[:-1])) + 1
        edges = np.concatenate([[0], edges, [len(query)]])
        relevant = np.flatnonzero(grade)
        # Ascending grades, so that the order of the rows cannot move the last digit of their sum.
        relevant = relevant[np.argsort(grade[relevant])]
        ties, tie_of, hits = np.unique(
            np.searchsorted(edges, relevant, side="right") - 1, return_inverse=True, return_counts=True
        )
        offsets, items = spans(edges, ties)
        size, owner = np.diff(offsets), query[edges[ties]]
        top = np.searchsorted(query, np.arange(queries))
        hits_before = np.cumsum(hits) - hits
        hits_before -= hits_before[np.searchsorted(owner, owner)]
        tie = np.repeat(np.arange(len(ties)), size)
        return cls(
            offsets[np.searchsorted(owner, np.arange(queries + 1))],
            items - top[owner][tie] + 1,
            (hits / size)[tie],
            _chance_of_first(tie, edges[ties + 1][tie] - items - 1, size, hits) * (hits_before == 0)[tie],
            (sum_by(tie_of, grade[relevant], len(ties)) / size)[tie],
            ((hits_before + hits) / (edges[ties + 1] - top[owner]))[tie],
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, queries: Ints) -> "Places":
        offsets, at = spans(self.offsets, queries)
        return Places(offsets, self.rank[at], self.hit[at], self.first[at], self.grade[at], self.precision[at])

    @cached_property
    def query(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def total(self, amounts: Floats, depth: Ints | int | None = None) -> Floats:
        """One amount a place, summed for each query over its ranks down to `depth`."""
        return sum_by(self.query, amounts if depth is None else amounts * (self.rank <= depth), len(self))


def _chance_of_first(tie: Ints, below: Ints, size: Ints, hits: Ints) -> Floats:
    """That a place with so many `below` it in its tie has the tie's first hit: C(below, hits - 1) / C(size, hits)."""
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, size.max(initial=0) + 1))))
    spare = below - (hits - 1)[tie]
    # Relative to the tie's first place, whose chance is the largest, so that nothing overflows.
    logs = log_factorial[below] - log_factorial[np.maximum(spare, 0)]
    ways = np.exp(logs - (log_factorial[size - 1] - log_factorial[size - hits])[tie]) * (spare >= 0)
    chance: Floats = ways / sum_by(tie, ways, len(size))[tie]
    return chance


@dataclass(frozen=True)
class Ranking:
    """What one model returned for each query, beside the best that it could have."""

    found: Places
    ideal: Places

    @classmethod
    def of(cls, query: Ints, score: Floats, grade: Floats, queries: int) -> "Ranking":
        """From one entry per item. One that was not returned has the score -inf."""
        returned, relevant = np.flatnonzero(score > -np.inf), np.flatnonzero(grade)
        return cls(
            Places.of(query[returned], score[returned], grade[returned], queries),
            Places.of(query[relevant], grade[relevant], grade[relevant], queries),
        )

    def __getitem__(self, queries: Ints) -> "Ranking":
        return Ranking(self.found[queries], self.ideal[queries])

    @property
    def relevant(self) -> Ints:
        """How many items are relevant to each query, returned or not."""
        return np.diff(self.ideal.offsets)

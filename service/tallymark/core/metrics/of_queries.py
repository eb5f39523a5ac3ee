"""Metrics of one ranking a query, as trec_eval defines them. Each gives one value a query."""

import numpy as np

from tallymark.core.arrays import Floats, divide
from tallymark.core.metrics.definition import Source, metric
from tallymark.core.queries import Ranking

QUERIES = Source.QUERIES


@metric(QUERIES, "Σ precision at each relevant result / relevant items", default=True)
def average_precision(ranking: Ranking, k: int) -> Floats:
    """Mean precision at the ranks of a query's relevant items. One that was not returned adds 0."""
    found = ranking.found
    return divide(found.total(found.hit * found.precision), ranking.relevant)


@metric(QUERIES, "1 / rank of the first relevant result", default=True, aliases=("mrr",))
def reciprocal_rank(ranking: Ranking, k: int) -> Floats:
    """How early a query's first relevant result comes: 1 for first place, and 0 if there is none."""
    found = ranking.found
    return found.total(found.first / found.rank)


def _gain_over_ideal(ranking: Ranking, depth: int | None) -> Floats:
    found, ideal = (each.total(each.grade / np.log2(each.rank + 1), depth) for each in (ranking.found, ranking.ideal))
    return divide(found, ideal)


@metric(QUERIES, "Σ grade / log2(rank + 1), over the same for the best ranking", default=True)
def ndcg(ranking: Ranking, k: int) -> Floats:
    """Normalised discounted cumulative gain: the grades of a query's results, each worth less the lower it ranks."""
    return _gain_over_ideal(ranking, None)


@metric(QUERIES, "relevant results in the top R / R, for R relevant items", default=True)
def r_precision(ranking: Ranking, k: int) -> Floats:
    """Precision of as many results as the query has relevant items."""
    found = ranking.found
    return divide(found.total(found.hit, ranking.relevant[found.query]), ranking.relevant)


@metric(QUERIES, "relevant results in the top k / k", option="k")
def precision_at_k(ranking: Ranking, k: int) -> Floats:
    """Share of a query's first k places that hold a relevant item. An empty place is a miss."""
    return ranking.found.total(ranking.found.hit, k) / k


@metric(QUERIES, "relevant results in the top k / relevant items", option="k")
def recall_at_k(ranking: Ranking, k: int) -> Floats:
    """Share of a query's relevant items that are among its first k results."""
    return divide(ranking.found.total(ranking.found.hit, k), ranking.relevant)


@metric(QUERIES, "ndcg, with both rankings cut at k", option="k")
def ndcg_at_k(ranking: Ranking, k: int) -> Floats:
    """Normalised discounted cumulative gain of a query's first k results."""
    return _gain_over_ideal(ranking, k)


@metric(QUERIES, "queries with a relevant result in the top k / queries", option="k")
def hit_rate_at_k(ranking: Ranking, k: int) -> Floats:
    """Share of queries that have a relevant item among their first k results."""
    return ranking.found.total(ranking.found.first, k)

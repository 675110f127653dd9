"""Which drivers of series are claimed, and which stay candidates beside the links that they would replace."""

from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.structure import Latent
from unobserved.methods.search.contradictions import FORBIDDEN_RIVAL
from unobserved.methods.search.lags import drivers
from unobserved.methods.search.lags.bare import Series
from unobserved.methods.search.lags.driver_search import least_support, start_afresh, weigh, without
from unobserved.methods.search.lags.findings import describe_driver
from unobserved.methods.search.lags.knowledge import stand_ins
from unobserved.methods.search.lags.seeds import links_among
from unobserved.methods.search.lags.unrolled import Unrolled

_MEMORY, _NO_MEMORY = 0.2, 0.1  # a variable's effect on its own future: a clear one, and none to speak of
_CLOSER = 0.12  # in the share of a child's innovation that the driver explains
_ALL = 0.95  # of that share
_STRONG = 2.5  # penalties of a link, beyond which a faint memory of its own rules that child out
_ROUNDING = 1.4  # times the share that it takes, since a driver also absorbs some of the neighbours
_NEGLIGIBLE = 0.05  # a loading too small to be worth a user's doubt


def settle_claims(graph: Unrolled, series: Series, rows: int) -> tuple[list[Latent], list[Latent]]:
    """The claims and the candidates. Afterwards the graph holds only the claims.

    The remainders of broad drivers are estimates, so there any driver may be one child's error.
    """
    graph.search(graph.present)
    for slot in list(graph.drivers):
        if slot in graph.drivers and (_has_proxy(graph, slot) or len(links_among(graph, graph.delays(slot))) > 2):
            start_afresh(graph, slot)
    candidates: list[Latent] = []
    while True:
        for slot in list(graph.drivers):
            if drivers.settle(graph, slot):
                drivers.refit(graph, slot)
        verdicts = {slot: weigh(graph, slot) for slot in list(graph.drivers)}
        least = least_support(graph, verdicts)
        remainders, barred = series.magnification is not None, stand_ins(graph, series.constraints)
        proxies = {slot for slot in verdicts if remainders or _has_proxy(graph, slot, verdicts[slot].support)}
        proxies |= {slot for slot in verdicts if _is_rounded_child(graph, slot, series.lost)}
        doubtful = [slot for slot in verdicts if verdicts[slot].support < least or slot in proxies | barred]
        if not doubtful:
            return [
                describe_driver(graph, slot, verdict, rows, False) for slot, verdict in verdicts.items()
            ], candidates
        slot = min(doubtful, key=lambda slot: verdicts[slot].support)
        if verdicts[slot].support > 0:
            latent = describe_driver(graph, slot, verdicts[slot], rows, slot in proxies)
            if slot in barred:
                latent = replace(latent, evidence=replace(latent.evidence, strength=0.0, rival=FORBIDDEN_RIVAL))
            if min(map(abs, latent.loadings)) > _NEGLIGIBLE:
                candidates.append(replace(latent, replaces=latent.rival_links))
        without(graph, slot)


def _is_rounded_child(graph: Unrolled, slot: int, lost: Floats) -> bool:
    """Whether the driver leaves little more of some child than rounding would, and so may be the quantity behind it."""
    nodes, covariance = graph.driver_nodes(slot), graph.net.covariance
    return any(
        1 - covariance[child, nodes[graph.lags + delay]] ** 2 / covariance[child, child] < _ROUNDING * lost[child]
        for child, delay in graph.delays(slot).items()
    )


def _has_proxy(graph: Unrolled, slot: int, support: float = 0.0) -> bool:
    """Whether the driver may be the true value of one child, which was measured with error.

    That child follows it most closely, and has no memory but the driver's. With two children it is never ruled out.
    A driver that is all of one child's innovation is no more than that child's own noise.
    """
    delays, nodes = graph.delays(slot), graph.driver_nodes(slot)
    if len(delays) < 3:
        return True
    shares, memories = {}, {}
    for child, delay in delays.items():
        slopes = graph.model.slopes(child)
        signal = slopes[nodes[graph.lags + delay]] ** 2
        shares[child] = signal / (signal + graph.model.regression(child)[-1, -1])
        memories[child] = abs(sum(slopes[node] for node in graph.own_past(child)))
    closest, second, *_ = sorted(shares, key=lambda child: -shares[child])
    far_closer = 1 - shares[closest] < (1 - shares[second]) / 2
    alone_in_forgetting = np.median([memories[child] for child in delays if child != closest]) > _MEMORY
    closer = shares[closest] > shares[second] + _CLOSER
    if shares[closest] > _ALL:
        return True
    faint = _NO_MEMORY if support > _STRONG * graph.scoring.nats else _MEMORY
    return bool(memories[closest] < faint and (far_closer or (closer and alone_in_forgetting)))

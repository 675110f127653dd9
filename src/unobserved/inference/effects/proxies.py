"""Adjusting for a hidden cause through its further children.

Two children that depend on the other variables only through the hidden cause, and through links that the graph shows,
determine its covariance with everything else. It can then be adjusted for as if it were measured. Adjusting for the
children themselves removes only a part of the bias, because each has noise of its own. The model here leaves all the
relations among the other variables free, so it needs no more of the graph than who the children are.

Reference: Kuroki and Pearl (2014), Measurement bias and effect restoration in causal inference.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from unobserved.inference.effects.estimators import Equations, Estimate
from unobserved.inference.effects.study import Moments
from unobserved.results.findings import Hidden
from unobserved.results.specification import Specification

_MOST_PROXIES = 8
_ROUGHLY = 0.02  # nats, to which a model is fitted for its test alone
_LEVEL, _TOLERATED = 0.001, 0.05  # proxies fail if their misfit is this significant, and its RMSEA larger than this


@dataclass(frozen=True)
class Proxies:
    children: Mapping[str, tuple[str, ...]]  # of each hidden cause
    links: Mapping[str, tuple[str, ...]]  # of each child, the measured variables that it may also depend on

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(child for children in self.children.values() for child in children))

    @property
    def linked(self) -> list[str]:
        own = self.columns
        return list(dict.fromkeys(name for child in own for name in self.links[child] if name not in own))

    def only(self, hidden: Collection[str]) -> Proxies:
        """Those causes, and any others that share a child with them."""
        own = {child for name in hidden if name in self.children for child in self.children[name]}
        return replace(self, children={name: its for name, its in self.children.items() if own.intersection(its)})

    def without(self, child: str) -> Proxies:
        children = {name: tuple(other for other in its if other != child) for name, its in self.children.items()}
        return replace(self, children=children)

    def equations(
        self, moments: Moments, given: Sequence[str], later: Sequence[str], tolerance: float = 1e-6
    ) -> tuple[Equations, list[str]]:
        """The hidden causes follow the `given` columns, and each later column follows all before it. Also the names."""
        later = list(dict.fromkeys([*later, *(name for name in self.linked if name not in given)]))
        hidden, measured = tuple(self.children), (*given, *later, *self.columns)
        paths = [(source, name) for name in hidden for source in given]
        paths += [(source, name) for k, name in enumerate(later) for source in (*given, *hidden, *later[:k])]
        paths += [(name, child) for name, children in self.children.items() for child in children]
        paths += [(source, child) for child in self.columns for source in self.links[child]]
        covariances = [(one, other) for k, one in enumerate(hidden) for other in hidden[:k]]
        model = Specification(measured, hidden, dict.fromkeys(paths), dict.fromkeys(covariances))
        return Equations(model.model(), moments, moments.columns(measured), len(given), tolerance), list(model.names)

    def slope(self, moments: Moments, covariates: Sequence[str]) -> Estimate | None:
        """The cause's coefficient beside the covariates, which include these hidden causes."""
        cause, outcome = moments.names[:2]
        given = [cause, *(name for name in covariates if name not in self.children and name not in self.columns)]
        effects = self.equations(moments, given, [outcome])[0].effects(0, len(given))
        return effects and effects[1]


def choose_proxies(
    nodes: Sequence[Hidden],
    parents: Mapping[str, list[str]],
    measured: Collection[str],
    core: Collection[str],
    ends: set[str],
    upstream: Collection[str],
) -> Proxies:
    """The strongest children of each node that are not linked to the cause or the outcome, which are the `ends`.

    Children `upstream` of the `core` variables are used only at need. Where that leaves too few,
    the links are doubted instead, and the test decides.
    """
    wanted, children, links = {node.name for node in nodes}, {}, {}
    for node in nodes:
        ranked = [child for _, child in sorted(zip(np.nan_to_num(-np.abs(node.loadings)), node.children, strict=True))]
        # A search often takes one child for a parent, which fits nearly as well.
        family = [name for name in (*ranked, *node.parents) if name not in ends]
        family = [name for name in family if all(cause in measured or cause in wanted for cause in parents[name])]
        apart = [
            name for name in family if ends.isdisjoint(parents[name]) and not any(name in parents[end] for end in ends)
        ]
        plain = [name for name in apart if name in node.children and name not in upstream]
        chosen = next((names for names in (plain, apart, family) if len(names) > 1), [])[:_MOST_PROXIES]
        if chosen:
            children[node.name] = tuple(chosen)
    own = {child for its in children.values() for child in its}
    for child in own:
        effects = [other for other in core if child in parents[other] and other not in own]
        links[child] = tuple(name for name in (*parents[child], *effects) if name in measured and name not in ends)
    for name in children:  # a child that two of them share is a proxy of both
        children[name] += tuple(
            sorted(child for child in own if name in parents[child] and child not in children[name])
        )
    return Proxies(children, links)


def tested(proxies: Proxies, moments: Moments) -> Proxies:
    """Drop children, the worst first, until the rest behave as proxies. Causes for which none do are dropped."""

    def misfit_of(trial: Proxies) -> float:
        """The RMSEA, or 0 if they pass. It is infinite if their model is not identified."""
        if not trial.children:
            return 0.0
        others = [name for name in moments.names if name not in trial.columns and name not in trial.linked]
        equations = trial.equations(moments, [*others, *trial.linked], [], _ROUGHLY)[0]
        if not equations.converged or equations.unidentified.any():
            return np.inf
        misfit, df = equations.misfit()
        chi2 = misfit * moments.count(trial.columns)
        rmsea = np.sqrt(max(chi2 - df, 0) / (max(df, 1) * max(moments.count(), 1)))
        return float(rmsea) if df > 0 and chdtrc(df, chi2) < _LEVEL and rmsea > _TOLERATED else 0.0

    remaining = misfit_of(proxies)
    while remaining:
        children = proxies.children
        spare = [
            child for child in proxies.columns if all(len(its) > 2 or child not in its for its in children.values())
        ]
        trials = list(map(proxies.without, spare)) or [
            replace(proxies, children={name: its for name, its in children.items() if name != out}) for out in children
        ]
        misfits = []
        for trial in trials:
            misfits.append(misfit_of(trial))
            if not misfits[-1]:
                return trial
        remaining, proxies = min(misfits), trials[int(np.argmin(misfits))]
    return proxies

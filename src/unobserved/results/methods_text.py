"""A methods paragraph that a paper can quote, with its references."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from unobserved.core.structure import BROAD
from unobserved.core.version import __version__
from unobserved.core.wording import listing
from unobserved.results.lags import duration
from unobserved.results.pair_reasons import rests_on_the_past

if TYPE_CHECKING:
    from unobserved.results.effect import Effect
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult

_WORKS = {
    "Andrews et al. 2023": "Fast scalable and accurate discovery of DAGs using the best order score search and "
    "grow-shrink trees. NeurIPS 36",
    "Angrist and Pischke 2009": "Mostly Harmless Econometrics. Princeton University Press",
    "Barigozzi et al. 2024": "FNETS: factor-adjusted network estimation and forecasting for high-dimensional time "
    "series. Journal of Business and Economic Statistics 42(3)",
    "Biernacki et al. 2000": "Assessing a mixture model for clustering with the integrated completed likelihood. "
    "IEEE Transactions on Pattern Analysis and Machine Intelligence 22:719",
    "Bollen 1989": "Structural Equations with Latent Variables. Wiley",
    "Cai et al. 2019": "Causal discovery with cascade nonlinear additive noise models. IJCAI",
    "Cinelli and Hazlett 2020": "Making sense of sensitivity: extending omitted variable bias. Journal of the Royal "
    "Statistical Society B 82:39",
    "Granger 1969": "Investigating causal relations by econometric models and cross-spectral methods. Econometrica "
    "37:424",
    "Hu and Bentler 1999": "Cutoff criteria for fit indexes in covariance structure analysis. Structural Equation "
    "Modeling 6:1",
    "Kuroki and Pearl 2014": "Measurement bias and effect restoration in causal inference. Biometrika 101:423",
    "Mooij et al. 2016": "Distinguishing cause from effect using observational data: methods and benchmarks. Journal "
    "of Machine Learning Research 17(32)",
    "Pearl 2009": "Causality, second edition. Cambridge University Press",
    "Schwarz 1978": "Estimating the dimension of a model. Annals of Statistics 6:461",
    "Spirtes et al. 2000": "Causation, Prediction, and Search, second edition. MIT Press",
}
_GRAPH_METHODS = {
    "auto": "We searched over causal graphs in which hidden causes are nodes, by moving variables in a causal order "
    "(Andrews et al. 2023) and from factor models. Graphs were scored by their likelihood with a penalty for each path "
    "(Schwarz 1978) and an allowance for model error. A hidden cause was claimed only if it, or the factors as a "
    "whole, beat the best graph found without it by a set margin. Its probability comes from that margin, by a curve "
    "that was calibrated on simulations.",
    "pc": "We used the PC algorithm (Spirtes et al. 2000), which removes a link when a test of partial correlation "
    "finds its ends independent, and assumes that no common cause is hidden.",
    "rlci": 'We used RLCI ("Hidden Variable Discovery Based on Regression and Entropy", Mathematics 12:1375), which '
    "finds links by tests of conditional independence (Spirtes et al. 2000) and takes an unusually weak link for a "
    "hidden common cause.",
    "fit": "The model was fitted as a linear structural equation model by maximum likelihood (Bollen 1989), and judged "
    "by the usual fit indices (Hu and Bentler 1999). Strengths and loadings are standardized.",
}
_COVARIATES = {
    "group": "Variables were centred within the groups of {}.",
    "time": "Rows were ordered by {}, and any trend and season that were found were removed.",
    "adjustment": "Variables were adjusted for {} by regression.",
    "nominal": "Unordered categories were nodes of the graph: {}.",
}
_PAIR_METHODS = {
    "auto": "Several models of one variable as the effect of the other (Mooij et al. 2016; Cai et al. 2019) were "
    "fitted in both directions. Their contrasts were weighed into the probability of each direction, with weights "
    "fitted on simulated pairs and on measured pairs of known order.",
    "past": "Each series was modelled from its own past and the other's, and the direction was read from whose past "
    "predicts the other (Granger 1969).",
    "canm": "A chain of steps with additive noise was fitted in both directions by a variational auto-encoder, and the "
    "lower bounds on the likelihood were compared (Cai et al. 2019).",
    "cascade": "A chain of steps with additive noise (Cai et al. 2019) was fitted in both directions, and the "
    "likelihoods were compared.",
    "anm": "Each variable was regressed on the other, and the direction whose residuals depend less on the input was "
    "preferred (the additive noise model; Mooij et al. 2016).",
    "igci": "The entropies of the two variables were compared (information-geometric causal inference; Mooij et al. "
    "2016).",
}
_ESTIMATORS = {
    "adjustment": "by regression on the cause and the covariates that block its back-door paths (Pearl 2009)",
    "proxies": "by adjusting for hidden causes through their measured proxies (Kuroki and Pearl 2014)",
    "instrument": "by instrumental variables (Angrist and Pischke 2009)",
    "front door": "by the front-door formula (Pearl 2009)",
    "whole graph": "by fitting the graph as a linear structural equation model (Bollen 1989)",
}


def references(paragraph: str) -> list[str]:
    return [f"{authors}. {work}." for authors, work in _WORKS.items() if authors in paragraph]


def run_line(result: GraphResult) -> str:
    """What is needed to repeat the run."""
    settings = ", ".join(
        f"{name} = {value:.4g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in result.settings.items()
        if value is not None
    )
    text = f'Estimated with unobserved {result.version}, method "{result.method}", seed {result.seed}'
    text += f" ({settings})." if settings else "."
    if result.resampling:
        text += (
            f" Stability is the share of {result.resampling.resamples:,} resamples that repeat a finding;"
            f" each resample is a random half of the {result.resampling.unit}."
        )
    return text


def table_in_words(result: GraphResult) -> str:
    rows = f"{result.preparation.shape[0]:,} rows of " if result.preparation else ""
    return f"{rows}{len(result.variables):,} variables" + f" from {result.source}" * bool(result.source)


def graph_methods(result: GraphResult) -> str:
    return " ".join(filter(None, _graph_sentences(result)))


def _graph_sentences(result: GraphResult) -> Iterator[str]:
    yield f"We analysed {table_in_words(result)}."
    yield from _covariate_sentences(result)
    yield _GRAPH_METHODS.get(result.method, "")
    if any(node.classes for node in result.hidden):
        yield "Hidden classes came from a mixture model (Biernacki et al. 2000); other links are those within classes."
    if lags := result.settings.get("lags"):
        yield (
            f"Effects could take up to {duration(lags, result.time_step)} (Granger 1969), and a hidden cause could "
            "have a memory and reach each child after its own delay."
        )
    if any(node.evidence.kind == BROAD for node in result.hidden):
        yield "Broad drivers were dynamic factors, with links among what they left (Barigozzi et al. 2024)."
    if result.knowledge:
        yield "The search obeyed prior knowledge about which links and directions are possible."
    if column := result.preparation and result.preparation.settings.get("interventions"):
        yield f"The column {column} named the variable that was perturbed in each row."
    if result.fit and result.method != "fit":
        yield (
            "Intervals (95%) and fit indices (Hu and Bentler 1999) come from refitting the graph as a linear "
            "structural equation model (Bollen 1989). They take the graph as given, and do not allow for the search."
        )
    yield "The search was stopped by a time limit." * result.partial
    yield run_line(result)


def _covariate_sentences(result: GraphResult) -> Iterator[str]:
    roles = result.preparation.roles if result.preparation else {}
    for role, sentence in _COVARIATES.items():
        if names := [name for name in roles if roles[name] == role]:
            yield sentence.format(listing(names, 200))


def pair_methods(result: PairResult) -> str:
    dropped = f", after dropping {result.dropped:,} with a gap" if result.dropped else ""
    source = f" from {result.source}" if result.source else ""
    method = _PAIR_METHODS.get("past" if rests_on_the_past(result) else result.method, "")
    return (
        f"We analysed {result.rows:,} rows of {result.x} and {result.y}{source}{dropped}. {method}"
        f' Estimated with unobserved {result.version}, method "{result.method}", seed {result.seed}.'
    )


def effect_methods(effect: Effect) -> str:
    subject = f"total effect of {effect.cause} on {effect.outcome}"
    if effect.identified:
        text = f"The {subject} was estimated {_ESTIMATORS.get(effect.method or '', 'from the graph')}."
        text += f" The covariates were {listing(effect.adjusted_for, 200)}." * bool(effect.adjusted_for)
        text += " The interval is at 95%."
    else:
        text = f"The causal graph does not identify the {subject} (Pearl 2009)."
    if effect.sensitivity:
        text += " Sensitivity to further hidden causes is given by the robustness value (Cinelli and Hazlett 2020)."
    return f"{f'The table had {effect.data}. ' * bool(effect.data)}{text} We used unobserved {__version__}."

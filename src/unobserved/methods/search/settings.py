"""The settings that decide what is claimed, each with its reason.

Margins are in penalties of one link, about 6 nats, unless they say otherwise. Those under "Claims" were set on
simulated networks. `benchmarks/search/measured.py --settings` shows how real tables respond to the others.
"""

TOLERANCE = 0.015  # how far any correlation is off because a model is only roughly right, however many rows there are
NARROW = 40  # columns, up to which a search costs so little that every start and both ends get a full one
SMALL = 12  # and up to which one cause of all is always tried, and single hidden causes have the last word

# Claims.
FIRST_MARGIN = 0.6  # for a table's best hidden cause, and for its factors together: few null tables reach it
LEAST_EVIDENCE = 2.8  # nats, for a lone hidden cause in a small table, where a link's penalty is low
MARGIN = 0.25  # for any other, once it is plain that the table leaves things out
TIE = 0.3  # scores this close fit equally well
CLASS_MARGIN = 5.0, 0.02  # nats, and nats a row: two searches among curves differ by about that much by chance

# What counting paths gets wrong about a single hidden cause.
SPARE_LOADING = 0.45  # a cause of two has two loadings, but one parameter: the covariance knows only their product
FREE_RIDE = 0.8  # yet through the spare loading, a parent reaches both children with one path
COINCIDENCE = 0.08  # for each further link into its children, any of which it may stand in for by chance
CROWDED = 7.0  # parents a column, beyond which the rivals nearby cannot be searched well, and none is tried
ROUNDING = 1.2  # times the most variance that a child loses to few levels: what lies behind it may not be Gaussian
EVEN_SPLIT = 0.63  # the variance that yes and no keep at best; where less is kept, the correction is far rougher

# How a table may have been recorded.
LOOSER = (0.025, 0.04, 0.06)  # further tolerances, for a model of factors and its rivals; questionnaires need them
ERRORS = (0.08, 0.15, 0.21, 0.27, 0.33)  # shares of every column's variance; more than that is a factor
COUNTING = (0.85, 1.0, 1.15)  # times the Poisson error of counts, which is rough, as is their logarithm
MOST_ERROR = 0.7  # beyond it, corrected correlations are mostly noise
EQUAL_ERRORS = 1.0  # nats a column, when factors meet that rival: their indicators' errors are free to differ
FAINT_LINKS = 3.0  # nats a column, times its Poisson error: that rival loses the links that so much noise hides
FEW_ROWS = 300  # beyond which that allowance shrinks with the sampling error
OVER_ERROR = 1.0  # by which hidden causes must beat the error that would replace them
AS_RECORDED = 5.0  # nats by which a column's own levels must beat a quantity behind them

# Broad structure first. With many rows a score keeps splitting traits into facets and wording effects.
FINE, BROAD = 0.5, 0.8  # shrinkage of the partial correlations whose communities are the factors, and their parents
EXTRA_FACTOR = 3.0  # what each factor beyond those communities must earn
ONE_TRAIT = 3.0  # the first eigenvalue of some facets' columns over the second: the usual bar for one dimension

# Probabilities.
PROBABILITY_WEIGHTS = (0.45, 0.65, 1.41)  # of `probability.features`
SUREST = 0.99  # no margin makes up for a wrong assumption

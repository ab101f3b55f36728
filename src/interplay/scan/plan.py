"""The plan of a search: every threshold that the default methods use, how alpha is shared, and the budget of work."""

import math
from dataclasses import dataclass, replace

# Shares of alpha. Low orders get most, because their effects are commonest and their sets fewest.
SHARE_OF_ORDER = {1: 0.4, 2: 0.3, 3: 0.08, 4: 0.04, 5: 0.03}
SHARE_OF_EXTENSIONS = 0.15  # for sets that add one column to a confirmed one
SHARE_OF_SECOND_LOOK = 0.2  # for a number's spread, or for ordered levels as classes
CLEAR = 0.002  # The level of a test that follows from no search: of a finer term, a kept column, or autocorrelation.
COVARIATE_ALPHA = 0.5  # A needless term among covariates costs little, and a missing one confounds.
SAME_EVIDENCE = 0.8  # Nominees enter together if each keeps this share of its log p-value beside the others.

# The size of terms.
MOST_LEVELS = 32  # Rarer levels and classes are pooled, since each costs a parameter in every later test.
MOST_CELLS = 256  # of a set's term: enough for five genotypes, and about a millisecond of algebra
ROWS_PER_CELL = 8  # Thinner bins add more freedom than evidence.

# How the rows and the target are read.
HEAVY_TAILS = 20  # With outliers that multiply the variance by more, least squares would need as many times the rows.
MOST_MISLABELLED = 0.1  # A higher floor under a class's chance is more likely real than a mistake.
BY_CHANCE = 0.01  # Repeats count as copies if rows of independent columns would repeat less often than this.
TRUSTED_PILOT = 0.5  # A time series starts from a fit that leaves less than this of its loss, and of autocorrelation.
FEWEST_GROUPS = 20  # An identifier with no more values is a category.

# What is kept beside the confirmed columns, and what is called a copy.
USEFUL_FDR = 0.35  # A column of noise costs a model little, and a lost cause much.
ALONE_FDR = 0.2  # With few rows, noise costs more.
WINSORISED = 0.05  # of each tail. With normal noise that loses 3% of the information.
ALIKE = 0.5  # Symmetric uncertainty: a correlation of about 0.93.
ENOUGH_ROWS = 100  # a class, for a test of what a column adds to have power
LEAST_RESEMBLANCE, CLEAR_MARGIN = 0.15, 0.03  # In FCBF the faintest likeness or a near tie drops a column that helps.

# The share of the target's variance that one column must foretell to be called a leak.
LEAK_OF_CLASSES = 0.95  # about one row in a hundred wrong, which honest tests and measurements seldom reach
LEAK_OF_NUMBERS = 0.98  # An honest number, such as yesterday's value, can come nearer.
LEAK_OF_GAPS = 0.75  # Whether a cell was filled in seldom says so much, unless the outcome decided it.

# Priors, which only rank the unconfirmed columns.
EFFECT_SIZES = 3.0, 12.0, 100.0  # Zellner's g: the variance of an effect, in sampling variances
PRIOR_OF_FORMS = 0.5, 0.45, 0.05  # a column's levels, its trend and its gaps
PRIOR_OF_HUBS = 0.1  # that some column interacts weakly with many
MOST_OF_HUB = 0.03  # of the variance. With more, some of its pairs would be confirmed.

# Budgets, in processor cycles at normal effort.
EFFORTS = {"quick": 0.05, "normal": 1.0, "thorough": 30.0, "exhaustive": math.inf}
STEP_CYCLES = 4e9  # about a second: for the tests of an order, for its hashing, and for further looks at the pairs
SCAN_CYCLES = {
    2: 2.2e11,
    3: 8e9,
    4: 2.5e9,
    5: 2.5e9,
}  # At 1,600 rows: all pairs of 100,000 genotypes, or triples of 650.
SIDE_SHARE = 0.05  # of those, for a shortlist, which seldom holds a whole set, or for finer bins, or a second scan
SCANNED_LEVELS = {2: MOST_LEVELS, 3: 5, 4: 3, 5: 3}  # by order; a scan's cost grows with its cells
HASHING_AIM = 0.6  # Up to normal effort it stops once it would find a set that is right in 80% of the rows.
USUAL_ROWS = 20_000  # Past this, tests get more cycles in proportion, and a scan may take a sample instead.
MOST_BINNED_CELLS = 1 << 27  # of a scan's sample, at a byte each
ALWAYS_LISTED = 20_000  # Of more columns, a listing leaves out those too rare to be in a significant set.
PATIENCE = 12  # A list of nominees ends after so many in a row have failed.


@dataclass(frozen=True)
class Plan:
    """Bonferroni's factors count every set that could have been chosen, however few a scan has let through."""

    alpha: float
    n_columns: int
    max_order: int
    effort: float = 1.0
    share: float = 1.0  # of alpha

    @property
    def log_alpha(self) -> float:
        return math.log(self.alpha)

    @property
    def log_clear(self) -> float:
        return math.log(min(CLEAR, self.alpha))

    def _log_factor(self, n_tests: int, share: float) -> float:
        """Among searches for sets it does not depend on `max_order`, so that they agree as far as they go."""
        return math.log(max(n_tests, 1) / (self.share * (share if self.max_order > 1 else 1)))

    def with_share(self, share: float) -> Plan:
        return replace(self, share=self.share * share)

    def log_factor_among(self, n_columns: int, order: int) -> float:
        """For a set of a model's own columns, which alone a bent scale can make interact."""
        return math.log(max(math.comb(n_columns, order), 1) * max(min(n_columns, self.max_order) - 1, 1))

    def log_factor(self, order: int) -> float:
        return self._log_factor(math.comb(self.n_columns, order), SHARE_OF_ORDER[order])

    def log_factor_of_extensions(self, n_anchors: int) -> float:
        return self._log_factor(n_anchors * self.n_columns, SHARE_OF_EXTENSIONS)

    def scan_cycles(self, order: int) -> float:
        return self.effort * SCAN_CYCLES[order]

    @property
    def step_cycles(self) -> float:
        return self.effort * STEP_CYCLES

    def test_cycles(self, order: int, n_rows: int) -> float:
        """For the tests and fits of one order. Single columns get the most, since all else rests on them."""
        return max(self.effort, 0.1) * max(n_rows / USUAL_ROWS, 1) * (SCAN_CYCLES[2] if order == 1 else STEP_CYCLES)

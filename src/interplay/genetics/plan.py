"""Every threshold that a study of genotypes adds to those of `scan.plan`."""

# Linkage disequilibrium, as the squared correlation r² of allele counts.
STAND_IN = 0.8  # the customary bar for a proxy
SAME_FINDING = 0.1  # between two sets' products. Below it, a set shows under a tenth of the other's chi-square.
LINKED = 0.05  # Two variants this close to a third may both tag what it tags. The usual filter, 0.1, lets many through.
REACH = 1_000  # variants each way: a whole chromosome on a mouse array, and megabases on a human one
ROWS_FOR_LINKAGE = 4_000  # They measure an r² of 0.05 to within 0.01.
CONTENDERS = 8  # variants of a locus that get the exact test, since the scan's best need not be the best
NOMINEES = 20_000  # that a scan keeps, since the neighbours of one strong pair can be thousands

# The polygenic background.
MARKERS = 1_500  # They give a relationship to within 0.03, which tells siblings from strangers, in about a second.
MARKER_CELLS = 1 << 26  # Past 45,000 samples the markers are fewer, so that they take 270 MB at most.
MOST_PARTS = 100  # Each part of the genome costs a fit, so contigs with under this share of the variants are joined.
LEAST_FREQUENCY = 0.01  # Scaled to the same variance, a rarer marker would make relatives of its few carriers.
HERITABLE = 0.01  # the level of the test for any background. A needless one costs little but time.

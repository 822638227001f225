"""The constants that shape the default method, by its steps. docs/quality.md says what the steps earn."""

# Graph
# Neighbours a row in each colony: thin curves need few, overlapping clouds many.
COLONY_SIZES = (80, 40, 20, 10)
# A row's radius is its mean distance to this many neighbours. A smaller group cannot show its own density.
NEIGHBORS = 10
# A link is weighted by the share of neighbours that its ends have in common, to this power.
SHARED_POWER = 2.0
# It is also divided by the radius of its sparser end, to this power, so that thin places part easily.
DENSITY_POWER = 1.5
# A row this much denser than the median gains no more weight, or a clump of near-copies would outweigh all.
SMALLEST_RADIUS = 0.1

# Colonies
# The volume, in rows, at which a pile's price equals all that an ant could gain. 0 means no ants.
CROWDING = 30.0
# Rows' worth of links granted to any boundary: no link among a few rows is weak evidence of a gap.
CONDUCTANCE_FLOOR = 0.2
# How much a weak seam inside a cluster counts against it.
SEAM_COST = 0.6
# The contrast that chance alone gives a graph of one neighbour. It falls with their square root.
CHANCE = 7.0
# The power of a cluster's information, -ln(share), in a narrow table and in the widest. Higher favours more.
ENTROPY_POWERS = (0.3, 1.4)
# A table is wide from this many columns. It can then tell more groups apart, and shows fewer chance gaps.
FEW_COLUMNS = 16

# Survey
# Kaufman and Rousseeuw's silhouettes for "a reasonable structure" and "a strong structure".
ROUND = (0.5, 0.7)
# The share of a cluster's link weight that may leave it across a real gap: if the survey's score is no more
# than a long ring's chance pieces can reach, and if it is.
GAPS, SCORE_OF_GAPS = (0.0004, 0.004), 2.5
# From this score every boundary is a gap. Among hundreds of groups, a few always touch.
SCORE_OF_ISLANDS = 5.75
# Under this dimension the rows lie on curves and surfaces.
FLAT = 2.5
# Background noise is this many times as thinly spread as the median row.
THIN = 3.0

# Voters
# Each resample has this share of the rows, up to a limit: more rows would only show more chance clumps.
RESAMPLES, RESAMPLED_SHARE, VOTING_ROWS = 16, 0.7, 1000
# k-means and the mixture vote at four k in each resample, from 2 to this.
MOST_K = 40
# The say of the plain colonies, the whitened colonies, k-means and the mixture.
SAYS = (1, 2, 1, 1)
# The share of the mean variance that is added in every direction before the clusters are made round.
SHRINKAGE = 0.3
# Gaps are seen well in few dimensions. At this score a dimension, the survey has half of the say.
# Past a resample's rows, chance adds to the score with their logarithm, and that does not count.
CLEAR, CHANCE_OF_ROWS = 0.75, 0.4
# The odds of its say grow with this power of that ratio, so that it soon has either most or little.
SAY_POWER = 4
# With so much of the say, the survey's islands are the free level, and no vote is cast to find it.
DECISIVE = 0.9
# An earlier model's share of the vote. It settles what the others leave open, and they can still move a row.
LOYALTY = 0.3

# Tree
# A split starts from the linkage of so many of its rows, whose cost grows with their square.
LINKED_ROWS = 250
# Where the voters are unsure of a split, a row also leans to the nearer centre, by up to so much. In a wide
# table it does not, since there the distance to a centre is mostly noise.
CENTERING = 0.6
# A plane stands for a split if the rows that it puts on the other side have this share of the leaning.
PLANE_LOSS = 0.01
# Splits are ordered by how seldom the voters join their sides, times Ward's criterion to this power.
WARD_POWER = 0.2
# A cluster under this share of an even one is a scrap, which only a gap may cut off.
SCRAP = 0.2
# The agreement that e times as many clusters must gain. And in the widest table, how much more a smaller
# largest cluster gives back. These are the score's two fitted weights.
PRICE, REBATE = 0.15, 1.5

# Significance
# No plain cloud, of any size or dimension, has been seen to reach this score.
SCORE_BEYOND_DOUBT = 4.0
# The rows of each sample, and the null samples drawn at most.
TESTED_ROWS, NULLS = 800, 30
# In standard deviations of the null samples. About one plain cloud in fifteen passes.
SIGNIFICANT = 2.3

# Outliers
# A cluster's threshold stands between these multiples of its median radius.
THRESHOLDS = (2.0, 30.0)
# Within them it is the ratio of the median radius to the first decile, to this power.
TAIL_POWER = 5.0
# But it ends where the rows are this many times as sparse as at the cluster's 99th percentile.
PAST_TAIL = 3.0
# Evenly spread rows, such as background noise, have radii within about this factor of each other.
EVEN = 1.5

"""Draw docs/images/method.png: the tree of one generated table, and three of its levels."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

from formicary import AntClustering
from formicary._colony.splitting import Rule

LEVELS = 7
COLOURS = np.array(["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A7A00"])

rng = np.random.default_rng(3)
moons = make_moons(500, noise=0.06, random_state=0)[0]
blobs = np.repeat([[3.5, 0.7], [3.8, 0.0]], 200, axis=0) + 0.2 * rng.normal(size=(400, 2))
X = np.r_[moons, blobs, rng.uniform([-1.6, -1.4], [4.6, 1.9], (12, 2))]
model = AntClustering().fit(X)
tree = model._cut.tree
opened = tree.opened(LEVELS)
shown = [model.n_clusters_, model.n_clusters_ + 1, LEVELS - 1]

figure, axes = plt.subplot_mosaic([["tree", k] for k in shown], figsize=(10, 6), layout="constrained")


def draw(node, left, top):
    """A node is as wide as its rows, and reaches down to the level that splits it."""
    width, bottom = tree.weight(node), opened.index(node) + 1.5 if node in opened else LEVELS + 0.5
    axes["tree"].bar(left, bottom - top, width, top, align="edge", color="#DDE6EE", ec="white", lw=3)
    if node in opened:
        (first, second), rule, *_ = tree.split_of(node)
        word = "gap" if rule == Rule.GAP else "vote"
        axes["tree"].text(
            left + tree.weight(first), bottom, word, ha="center", va="center", backgroundcolor="w"
        )
        draw(first, left, bottom)
        draw(second, left + tree.weight(first), bottom)


draw(tree.roots[0], 0, 0.5)
axes["tree"].axhline(model.n_clusters_, color="#D55E00", ls="--")
axes["tree"].set(
    title="The tree, and its best level", xlabel="Rows", ylabel="Clusters", ylim=(LEVELS + 0.5, 0.5)
)
for k in shown:
    labels = model.recut(k).labels_
    places = tree.labels(tree.clusters(opened[: k - 1]))[model._located.nearest.indices[:, 0]]
    axes[k].scatter(*X[labels >= 0].T, s=5, c=COLOURS[places[labels >= 0]])
    axes[k].scatter(*X[labels < 0].T, s=20, c="black", marker="x", linewidths=0.8)
    axes[k].set(
        title=f"{k} clusters{', the answer' * (k == model.n_clusters_)}", xticks=[], yticks=[], aspect=1
    )
figure.savefig(Path(__file__).parents[1] / "docs/images/method.png", dpi=90)

"""The figures of docs/quality.md: `cluster_table` beside its peers, and without each of its steps.

    python benchmarks/quality.py DATA [--part ours|peers|generated|texts|outliers|stability]... [--seeds N]

DATA has the folders `real`, `more`, `texts` and `languages` (CSV files with the class in `label`), `vectors`
and `anomalies` (npz files with `X` and `label`) and `shapes` (see `scoring.folder_sets`).
benchmarks/README.md lists their sources. The peers need the extra `bench`.
They get each table prepared by hand, and their noise is given the nearest cluster. Each row that we flag
counts against us.
"""

import argparse
import random
import warnings
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from generated import grouped_sets, structureless_sets
from joblib import Parallel, delayed
from scoring import filled, folder_sets, strict_ari
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score, silhouette_score
from sklearn.neighbors import kneighbors_graph

from formicary import AntClustering, cluster_table
from formicary._colony import constants
from formicary._colony.cut import Cut
from formicary._colony.tree import Tree
from formicary._colony.voters import Votes, tried_k

# No constant was chosen on this seed of the generated sets.
HELD_OUT_SEED = 2026
# These go through `cluster_table`, and the others straight to the estimator.
RAW = ("real", "more", "vectors", "texts", "languages")
PLAIN, WHITENED, CENTERS, MIXTURE, SURVEY = range(5)
# The votes that are struck out, and the constants that are changed. Without the survey there are no islands.
ABLATIONS = {
    "No colonies among the voters": ([PLAIN, WHITENED], {}),
    "No colonies at all: no survey either": ([PLAIN, WHITENED, SURVEY], {}),
    "No k-means and no mixture": ([CENTERS, MIXTURE], {}),
    "No price for a cluster": ([], {"PRICE": 0}),
    "No leaning to the nearer centre": ([], {"CENTERING": 1e-3}),
}


def labeled(folder):
    for path in sorted(folder.iterdir()):
        if path.suffix == ".npz":
            table, classes = (np.load(path)[name] for name in ("X", "label"))
        else:
            classes = (table := pd.read_csv(path)).pop("label")
        yield path.name.split(".")[0], table, np.unique(classes, return_inverse=True)[1][:, None] + 1


def load_suites(data):
    suites = {name: list(labeled(data / name)) for name in ("real", "more", "vectors")}
    return suites | {"shapes": list(folder_sets(data / "shapes"))}


def by_hand(table):
    """Numbers filled by their median and standardised, and a 0/1 column for each category."""
    if isinstance(table, np.ndarray):
        return table.astype(float)
    numbers = table.select_dtypes(["number", "bool"]).astype(float)
    others = [pd.get_dummies(table[name]) for name in table if name not in numbers]
    numbers = numbers.fillna(numbers.median()).loc[:, numbers.std() > 0]
    return np.hstack([(numbers - numbers.mean()) / numbers.std(), *others]).astype(float)


def fitted(suite, table, seed=0):
    if suite in RAW:
        return cluster_table(table, random_state=seed).estimator
    return AntClustering(random_state=seed).fit(table)


def ablated(model, struck, changes):
    """The labels from a tree that is grown again on the same votes, but for those that are struck out."""
    tree = model._cut.tree
    evidence, counts = tree.evidence, (tree.fewest, tree.most)
    tried = (len(tried_k(len(evidence.weights), number)) for number in range(constants.RESAMPLES))
    kinds = np.concatenate([*(np.repeat(range(SURVEY), [2, 2, each, each]) for each in tried), [SURVEY]])
    says = evidence.votes.says[:1] * ~np.isin(kinds, struck)
    evidence = replace(evidence, poll=Votes(evidence.votes.labels, says / says.sum()))
    if SURVEY in struck and tree.fewest > 1:
        evidence, counts = replace(evidence, islands=0 * evidence.islands), (2, np.inf)
    with patch.dict(vars(constants), changes):
        tree = Tree.of(evidence, *counts)
        return model._at_cut(Cut(tree, tree.free)).labels_


def plscan(X):
    from fast_plscan import PLSCAN

    return filled(X, PLSCAN().fit_predict(X))


def leiden(X):
    """The usual single-cell recipe: 50 components, 15 neighbours, resolution 1."""
    import igraph

    random.seed(0)
    links = kneighbors_graph(
        PCA(50, random_state=0).fit_transform(X) if min(X.shape) > 50 else X, min(15, len(X) - 1)
    )
    graph = igraph.Graph.Weighted_Adjacency(links + links.T, mode="undirected")
    return np.array(graph.community_leiden("modularity", weights="weight").membership)


def silhouette_kmeans(X):
    counts = range(2, min(21, len(np.unique(X, axis=0))))
    runs = (KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in counts)
    return max(
        runs, key=lambda labels: silhouette_score(X, labels, sample_size=min(len(X), 1000), random_state=0)
    )


PEERS = {
    "k-means, k by silhouette": lambda table, _: silhouette_kmeans(by_hand(table)),
    "Leiden": lambda table, _: leiden(by_hand(table)),
    "PLSCAN": lambda table, _: plscan(by_hand(table)),
    "HDBSCAN, minimum size 15": lambda table, _: filled(
        X := by_hand(table), HDBSCAN(15, copy=True).fit_predict(X)
    ),
    "k-means, given k": lambda table, k: KMeans(k, n_init=10, random_state=0).fit_predict(by_hand(table)),
}


def row(*cells):
    print("|", " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in cells), "|", flush=True)


def header(first, others):
    print()
    row(first, *others)
    print("|---" + "|--:" * len(others) + "|")


def n_classes(references):
    return len(np.unique(references[references[:, 0] > 0, 0]))


def our_scores(suite, table, references, seed):
    warnings.simplefilter("ignore")
    model = fitted(suite, table, seed)
    views = max(strict_ari(references, model.recut(int(k)).labels_) for k in model.views_)
    answers = [model.labels_, model.recut(n_classes(references)).labels_]
    answers += [ablated(model, *change) for change in ABLATIONS.values() if suite != "more"]
    return [views, *(strict_ari(references, labels) for labels in answers)]


def ours(suites, n_seeds):
    """Nothing is chosen on `more`, so it has no ablations."""
    names = ["The best of the views", "formicary", "Given k", *ABLATIONS]
    for suite, sets in suites.items():
        jobs = (delayed(our_scores)(suite, *each[1:], seed) for seed in range(n_seeds) for each in sets)
        by_seed = np.reshape(Parallel(-1)(jobs), (n_seeds, len(sets), -1)).mean(axis=1)
        header(suite, ["Mean", "Lowest seed", "Highest seed"])
        for name, figures in zip(names, by_seed.T, strict=False):
            row(name, figures.mean(), figures.min(), figures.max())


def peers(suites):
    header("Method", suites)
    for name, peer in PEERS.items():
        found = ([strict_ari(y, peer(X, n_classes(y))) for _, X, y in sets] for sets in suites.values())
        row(name, *map(np.mean, found))


def generated():
    grouped = [strict_ari(y, AntClustering().fit_predict(X)) for _, X, y in grouped_sets(2, HELD_OUT_SEED)]
    whole = [AntClustering().fit(X).n_clusters_ == 1 for _, X, _ in structureless_sets(HELD_OUT_SEED)]
    row("Generated groups", np.mean(grouped), "Plain clouds left whole", np.mean(whole))


def texts(data):
    for suite in ("texts", "languages"):
        row(suite, np.mean([strict_ari(y, fitted(suite, X).labels_) for _, X, y in labeled(data / suite)]))


def outliers(data, suites):
    header("Anomalies", ["AUROC", "Average precision"])
    rankers = {
        "formicary": lambda X: cluster_table(X).outlier_scores,
        "IsolationForest": lambda X: -IsolationForest(random_state=0).fit(X).score_samples(X),
    }
    for name, rank in rankers.items():
        ranked = [(classes[:, 0] == 2, rank(X)) for _, X, classes in labeled(data / "anomalies")]
        row(
            name,
            *(
                np.mean([measure(*each) for each in ranked])
                for measure in (roc_auc_score, average_precision_score)
            ),
        )
    header("Noise", ["AUROC", "Noise flagged", "Others flagged"])
    noisy = [
        (known[:, 0] == 0, AntClustering().fit(X))
        for _, X, known in suites["shapes"]
        if not known[:, 0].all()
    ]
    figures = [
        (
            roc_auc_score(noise, model.outlier_scores_),
            *(np.mean(model.labels_[rows] < 0) for rows in (noise, ~noise)),
        )
        for noise, model in noisy
    ]
    row("shapes", *np.mean(figures, axis=0))


def stability(suites):
    found = []
    for _, table, references in (each for suite, sets in suites.items() if suite in RAW for each in sets):
        result = cluster_table(table)
        common = pd.crosstab(result.labels, references[:, 0]).drop(-1, errors="ignore").to_numpy()
        overlaps = (common / (common.sum(axis=1, keepdims=True) + common.sum(axis=0) - common)).max(axis=1)
        found += zip(result.estimator.stability_, overlaps, strict=True)
    header("Stability", ["Clusters", "Mean Jaccard overlap with the best true class"])
    steadiness, overlap = np.transpose(found)
    for low, high in ((0.9, 1), (0.75, 0.9), (0.5, 0.75), (0, 0.5)):
        band = (steadiness > low) & (steadiness <= high)
        row(f"{low} to {high}", band.sum(), overlap[band].mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parts = {
        "ours": lambda: ours(suites, args.seeds),
        "peers": lambda: peers(suites),
        "generated": generated,
        "texts": lambda: texts(args.data),
        "outliers": lambda: outliers(args.data, suites),
        "stability": lambda: stability(suites),
    }
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    suites = load_suites(args.data)
    for part in args.part or parts:
        parts[part]()

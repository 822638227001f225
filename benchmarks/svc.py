"""The figures of docs/svc.md: self-tuned support vector clustering, with and without reducers.

    python benchmarks/svc.py DATA [--part NAME]...

DATA holds `shapes/*.csv.gz` (Gagolewski's suite: columns x0... and label0..., where 0 is noise). Times
are CPU seconds on one thread. The parts `noise` and `ablation` take 5 to 10 minutes; the others
take a minute or two each.
"""

import argparse
import gzip
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from formicary import AntColonyReducer, NearestNeighborClustering
from formicary._experiments.svc_trials import REDUCERS, timed_fit, with_noise
from formicary._experiments.uci import LabeledSet
from formicary._svc import trails


def shapes(data, fewest=0, most=np.inf, noise=0.0):
    """Yield each set's rows, with any noise after them, and its reference labellings."""
    paths = sorted((data / "shapes").glob("*.csv.gz"))
    if not paths:
        raise SystemExit(f"There are no sets in {data / 'shapes'}.")
    for path in paths:
        with gzip.open(path, "rt") as file:
            width = sum(name.startswith("x") for name in file.readline().split(","))
            table = np.loadtxt(file, delimiter=",")
        if fewest <= len(table) <= most:
            rows = LabeledSet(table[:, :width], table[:, width])
            yield with_noise(rows, noise, seed=0).X, table[:, width:].T


def strict_ari(references, labels):
    """The best ARI over the references, without their noise. An unlabelled row is a cluster of its own."""
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)[: references.shape[1]]
    return max(adjusted_rand_score(y[y > 0], labels[y > 0]) for y in references)


def measure(sets, reducer):
    """Return each set's ARI, and the total time."""
    outcomes = [(references, timed_fit(X, reducer)) for X, references in sets]
    aris = [strict_ari(references, outcome.labels) for references, outcome in outcomes]
    return np.array(aris), sum(outcome.seconds for _, outcome in outcomes)


def noise(data):
    for share in (0.2, 0.0):
        sets, times = list(shapes(data, 2000, 4000, share)), {}
        print(f"{len(sets)} shape sets of 2,000 to 4,000 rows, {share:.0%} noise added")
        for name in ("None", "SNN", "ACO"):
            aris, times[name] = measure(sets, REDUCERS[name])
            ratio = times[name] / times["None"]
            print(
                f"  {name:5} ARI {aris.mean():.3f}  {times[name]:6.1f} s  {ratio:.3f} of the unreduced time"
            )


def suite(data):
    sets = list(shapes(data))
    aris, seconds = measure(sets, REDUCERS["ACO"])
    print(f"All {len(sets)} shape sets: ACO strict ARI {aris.mean():.3f}, {seconds:.1f} s")
    for link in ("distance", "mutual"):
        model = NearestNeighborClustering(link=link)
        aris = [strict_ari(references, model.fit_predict(X)) for X, references in sets]
        print(f"  nearest neighbour by {link}: strict ARI {np.mean(aris):.3f}")


def ablation(data):
    variants = {
        "ACO": REDUCERS["ACO"],
        "Ants ignore pheromone": AntColonyReducer(alpha=0, n_jobs=1),
        "Flat pheromone": AntColonyReducer(evaporation=1e-9, n_rounds=1, n_jobs=1),
        "No ants": REDUCERS["No ants"],
        "Random": REDUCERS["Random"],
    }
    print("Mean ARI, and the difference from ACO with its standard error over sets")
    for title, sets in _groups(data).items():
        found = {}
        for name, reducer in variants.items():
            found[name] = measure(sets, reducer)[0]
            _print_gap(title, name, found[name], found["ACO"])
        with patch.object(trails, "concentration", _best_only):
            _print_gap(title, "Best ant deposits", measure(sets, REDUCERS["ACO"])[0], found["ACO"])


def _groups(data):
    return {"all": list(shapes(data)), "noisy": list(shapes(data, 2000, 5000, 0.2))}


def _best_only(worth, concentration=trails.concentration):
    """Eq. 5's other reading: an infinite concentration cancels the deposit of every ant but the best."""
    return np.where(np.arange(len(worth)) == worth.argmax(), concentration(worth), np.inf)


def _print_gap(title, name, aris, control):
    gaps = aris - control
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    print(f"  {title:6}{name:22} {aris.mean():.3f}  {gaps.mean():+.3f} +- {error:.3f}", flush=True)


def scale(data):
    print("100,000 x 2: sixteen arcs, whose sizes span 30 to 1")
    for name in ("ACO", "SNN", "HDBSCAN"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # So that each has its own peak.
            print(fresh.submit(_large_fit, name).result())


def _large_fit(name, n_rows=100_000):
    rng, shares = np.random.default_rng(0), np.geomspace(1, 30, 16)
    y = rng.choice(16, n_rows, p=shares / shares.sum())
    angles = rng.uniform(0, np.pi, n_rows) + rng.uniform(0, 2 * np.pi, 16)[y]
    X = rng.normal(3 * np.c_[np.cos(angles), np.sin(angles)] + 11 * np.c_[y % 4, y // 4], 0.35)
    if name in REDUCERS:
        labels, _, seconds = timed_fit(X, REDUCERS[name])
    else:
        start = time.process_time()
        labels = HDBSCAN(copy=True).fit_predict(X)
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts KiB.
    return (
        f"  {name:8} {seconds:.1f} s  peak {peak:.0f} MiB  strict ARI {strict_ari(y[None] + 1, labels):.3f}"
    )


def clouds(data):
    rng = np.random.default_rng(0)
    print("Single Gaussian or uniform clouds of 50, 200 and 1,000 rows that ACO calls one cluster")
    for n_columns in (1, 2, 3, 10):
        draws = [draw(size=(n, n_columns)) for draw in (rng.normal, rng.uniform) for n in (50, 200, 1000) * 4]
        whole = sum(not timed_fit(X, REDUCERS["ACO"]).labels.any() for X in draws)
        print(f"  {n_columns:2} columns: {whole} of {len(draws)}")


PARTS = {part.__name__: part for part in (scale, suite, clouds, noise, ablation)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS, help="by default all but the ablation")
    arguments = parser.parse_args()
    for chosen in arguments.part or list(PARTS)[:-1]:
        PARTS[chosen](arguments.data)

"""What the map and the report cost as a table grows, beside the clustering that they follow.

    python benchmarks/map_speed.py [ROWS[xCLUSTERS]]...

Times are CPU seconds, after a first small run has loaded everything.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs

from formicary import cluster_table
from formicary._report.page import render_report
from formicary._report.views import View, other_counts
from formicary.plot._drawing import save_map


def measure(folder, n_rows, n_clusters=10):
    """Cluster blobs in 10 columns, with one row in a thousand scattered. Return the costs by name."""
    X, costs = make_blobs(n_rows, 10, centers=n_clusters, cluster_std=0.5, random_state=0)[0], {}
    X[::1000] = np.random.default_rng(0).uniform(-20, 20, X[::1000].shape)

    def timed(name, work):
        start = time.process_time()
        found = work()
        costs[name] = f"{time.process_time() - start:.2f}"
        return found

    result = timed("Clustering", lambda: cluster_table(X))
    view = timed(
        "Descriptions, profile",
        lambda: View(result._findings.placed, result._findings._descriptions, result._findings._profile),
    )
    layout = timed("Layout", lambda: result._findings.layout)
    timed("map.png", lambda: save_map(layout, folder / "map.png", "blobs", result.verdict, view.descriptions))
    timed(
        "report.html",
        lambda: render_report(result._findings._source, layout, view, [], "blobs", result.verdict, []),
    )
    counts = other_counts(result._findings._views, result.n_clusters)
    others = timed("Other views", lambda: [result._findings._cut(count) for count in counts])
    page = render_report(result._findings._source, layout, view, others, "blobs", result.verdict, [])
    sizes = {"Rows": f"{n_rows:,}", "Clusters": f"{result.n_clusters:,}"}
    return sizes | costs | {"Views": str(1 + len(others)), "Report, MB": f"{len(page.encode()) / 1e6:.1f}"}


def main(sizes):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        names = measure(Path(folder), 1000)
        print(f"| {' | '.join(names)} |\n{'|--:' * len(names)}|")
        for size in sizes:
            print(f"| {' | '.join(measure(Path(folder), *map(int, size.split('x'))).values())} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["10000", "1000000", "100000x1000"])

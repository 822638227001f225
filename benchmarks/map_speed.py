"""What the map and the report cost as a table grows, beside the clustering that they follow.

    python benchmarks/map_speed.py [ROWS[xCLUSTERS]]...

Times are CPU seconds, after a first small run has loaded everything.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.datasets import make_blobs

from formicary import cluster_table


def measure(n_rows, n_clusters=10):
    """Cluster blobs in 10 columns, with one row in a thousand scattered. Return the costs by name."""
    X, costs = make_blobs(n_rows, 10, centers=n_clusters, cluster_std=0.5, random_state=0)[0], {}
    X[::1000] = np.random.default_rng(0).uniform(-20, 20, X[::1000].shape)

    def timed(name, work):
        start = time.process_time()
        found = work()
        costs[name] = f"{time.process_time() - start:.2f}"
        return found

    found = timed("Clustering", lambda: cluster_table(X))._findings
    timed("Descriptions, profile", lambda: (found._descriptions, found._profile))
    timed("Layout", lambda: found.layout)
    levels = timed("Other levels", lambda: found.levels)
    timed("map.png", found.picture)
    page = timed("report.html", found.report)
    sizes = {"Rows": f"{n_rows:,}", "Clusters": f"{found.n_clusters:,}"}
    return sizes | costs | {"Levels": str(len(levels.views)), "Report, MB": f"{len(page.encode()) / 1e6:.1f}"}


def main(sizes):
    warnings.simplefilter("ignore")
    names = measure(1000)
    print(f"| {' | '.join(names)} |\n{'|--:' * len(names)}|")
    for size in sizes:
        print(f"| {' | '.join(measure(*map(int, size.split('x'))).values())} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["10000", "1000000", "100000x1000"])

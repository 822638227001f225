import json
import warnings

import numpy as np
import pytest

from formicary import cluster_table
from formicary._columns.encoder import Encoder
from formicary._columns.prepared import ColumnOptions, prepare_table
from formicary._files.reading import read_table
from formicary._files.table import ReadOptions


@pytest.fixture
def prepare():
    def prepared(table, missing=(), **options):
        return prepare_table(table, ColumnOptions(**options, reading=ReadOptions(missing=missing)))

    return prepared


@pytest.fixture
def kind_of(prepare):
    """What a column of these cells is taken for, beside a measurement."""

    def kind(cells, name="v", **options):
        other = np.random.default_rng(0).normal(size=len(cells))
        return prepare({name: cells, "other": other}, **options).decisions[0].kind

    return kind


@pytest.fixture
def fit():
    """Cluster by k-means, which leaves the columns as the only thing under test."""

    def fitted(table, k=3, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return cluster_table(table, method="kmeans", n_clusters=k, n_jobs=1, **options)

    return fitted


@pytest.fixture
def told():
    """The warnings of a call."""

    def warnings_of(function, *arguments, **keywords):
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            function(*arguments, **keywords)
        return [str(each.message) for each in seen]

    return warnings_of


@pytest.fixture
def read(prepare):
    """The feature that a column of these cells becomes, beside a measurement."""

    def feature(cells, name="v", **options):
        other = np.random.default_rng(0).normal(size=len(cells))
        return prepare({name: cells, "other": other}, weights={"other": 1}, **options).features[0]

    return feature


@pytest.fixture
def encode():
    """Encode new rows with a prepared table's columns, after these were saved and restored.

    Without `cells` they are saved as a release did that knew no conventions.
    """

    def encoded(prepared, table, cells=True):
        saved = json.loads(json.dumps(prepared.encoder.as_json(), allow_nan=False))
        saved = [{key: value for key, value in each.items() if cells or key != "cells"} for each in saved]
        encoder = Encoder.from_json(saved, prepared.encoder.packed_donors())
        return encoder.encode(read_table(table), ReadOptions())

    return encoded

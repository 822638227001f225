from urllib.error import URLError

import pytest

from formicary._experiments import figures, uci


@pytest.fixture(autouse=True)
def no_openml(monkeypatch):
    """No test downloads anything."""

    def offline(**_):
        raise URLError("offline")

    monkeypatch.setattr(uci, "fetch_openml", offline)


@pytest.fixture(autouse=True)
def _coarse_figures(monkeypatch):
    monkeypatch.setattr(figures, "_DPI", 30)

import pytest

from formicary._columns.texts import transformer


@pytest.fixture(autouse=True)
def _wordllama_unless_asked(request, monkeypatch):
    """The default embedder depends on what is installed, and the tests' results must not."""
    if not request.node.get_closest_marker("transformers"):
        monkeypatch.setattr(transformer, "is_installed", lambda: False)

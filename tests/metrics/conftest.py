import pytest

from tests.support.metrics import write_knowledge


@pytest.fixture
def loaded(sqlite_shop, open_recall):
    """Opens the shop with these metrics and queries loaded."""

    def load(metrics=None, queries=None, model=None, **settings):
        recall = open_recall(sqlite_shop, model, **settings)
        recall.load(write_knowledge(metrics, queries))
        return recall

    return load

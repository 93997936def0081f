from tests.support.stores import elsewhere  # noqa: F401

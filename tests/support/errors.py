from contextlib import contextmanager

import pytest

from recall import RecallError


@contextmanager
def fails_with(code, match=None):
    with pytest.raises(RecallError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert caught.value.hint

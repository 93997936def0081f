from datetime import timedelta

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from recall.core.queries import Result
from recall.core.words import phrases, words
from recall.insight.verify import untraced
from tests.support.cases import CASES

ANSWERS = yaml.safe_load((CASES / "wording.yaml").read_text())


def sentences(verdict):
    return [pytest.param(answer, prose, id=prose[:60]) for answer in ANSWERS for prose in answer.get(verdict, ())]


def check(answer, prose):
    rows = [tuple(timedelta(**cell) if isinstance(cell, dict) else cell for cell in row) for row in answer["rows"]]
    result = Result(answer["sql"], answer["columns"], [], rows, answer.get("truncated", False), 0)
    stored = [value for value in answer.get("stored", ()) if " ".join(words(value)) in phrases(prose)]
    return untraced(prose, answer["question"], [result], stored=stored)


@pytest.mark.parametrize(("answer", "prose"), sentences("right"))
def test_true_sentence_is_kept(answer, prose):
    assert check(answer, prose) == []


@pytest.mark.parametrize(("answer", "prose"), sentences("wrong"))
def test_false_sentence_is_caught(answer, prose):
    assert check(answer, prose)


@pytest.mark.xfail(strict=True, reason="Telling these apart takes knowledge of the world or of grammar.")
@pytest.mark.parametrize(("answer", "prose"), [*sentences("right_but_lost"), *sentences("wrong_but_kept")])
def test_known_gap(answer, prose):
    assert bool(check(answer, prose)) == (prose in answer.get("wrong_but_kept", ()))


@given(st.text("0123456789.,' -%kmA万٣²:\n", max_size=60))
def test_any_text_can_be_checked(prose):
    check(ANSWERS[0], prose)

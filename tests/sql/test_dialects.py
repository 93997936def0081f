import re
from pathlib import Path
from pkgutil import iter_modules

import pytest
import sqlglot

import recall
from recall.sql import dialects
from tests.support.errors import fails_with

NAMES = [module.name for module in iter_modules(dialects.__path__) if not module.name.startswith("_")]


@pytest.mark.parametrize("name", NAMES)
def test_a_dialect_goes_by_its_modules_name_here_and_in_sqlglot(name):
    assert dialects.dialect_named(name).name == type(sqlglot.Dialect.get_or_raise(name)).__name__.lower() == name


@pytest.mark.parametrize("name", ["", "_shared", "..guard", "oracle"])
def test_no_other_name_gets_a_default(name):
    with fails_with("refused"):
        dialects.dialect_named(name)


def test_nothing_compares_a_dialects_name():
    compared = re.compile(rf"""dialect(?:\.name)? (?:==|!=|in|not in) \(?["'](?:{"|".join(NAMES)})""")
    assert [path.name for path in Path(recall.__file__).parent.rglob("*.py") if compared.search(path.read_text())] == []

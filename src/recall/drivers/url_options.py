"""The options of a connection string that was written for some other program."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from recall.core.errors import RecallError

# To pass over one of these might weaken the connection.
_ABOUT_SECURITY = re.compile(r"ssl|tls|cert|crypt|secur|trust|verif|auth|gss|kerberos|binding|token|passw|role")


@dataclass(frozen=True)
class Options:
    known: Mapping[str, str]
    passed_over: tuple[str, ...]

    @property
    def warnings(self) -> tuple[str, ...]:
        said = f"The URL's options for other programs have no effect: {', '.join(self.passed_over)}."
        return (said,) if self.passed_over else ()


def read_options(query: str, known: Collection[str]) -> Options:
    """`ssl-mode`, `sslMode` and `ssl_mode` are one option, and are given under its spelling in `known`."""
    spellings = {_bare(name): name for name in known}
    kept, passed_over = {}, []
    for pair in filter(None, query.replace("&amp;", "&").split("&")):
        name, _, value = map(unquote, pair.partition("="))
        if not re.fullmatch(r"[\w.-]{1,60}", name):
            # It is not quoted, since it may be the end of a password.
            hint = "Write each as name=value, and percent-encode any @ / ? # & % in the password."
            raise RecallError("bad_database", "The database URL's options could not be read.", hint)
        if _bare(name) in spellings:
            kept[spellings[_bare(name)]] = value
        elif _ABOUT_SECURITY.search(_bare(name)):
            hint = f"Use one of {', '.join(each for each in sorted(known) if _ABOUT_SECURITY.search(each.lower()))}."
            raise RecallError("bad_database", f"The URL's option {name} is not known, and may be about security.", hint)
        else:
            passed_over.append(name)
    return Options(kept, tuple(passed_over))


def choice(options: Mapping[str, str], name: str, meanings: Mapping[str, str]) -> str:
    """What the option's value stands for, or nothing if it is not given."""
    if name not in options:
        return ""
    if (meant := {_bare(each): meaning for each, meaning in meanings.items()}.get(_bare(options[name]))) is None:
        hint = f"Use one of {', '.join(meanings)}."
        raise RecallError("bad_database", f"The URL's option {name} has a value that is not known.", hint)
    return meant


def _bare(name: str) -> str:
    return re.sub("[-_]", "", name.lower())

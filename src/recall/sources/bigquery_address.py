"""Reads a BigQuery URL, and signs in as Google's own tools do."""

import base64
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import google.auth
from google.api_core.client_info import ClientInfo
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery

from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.drivers.url_options import read_options
from recall.sources.urls import UrlContext

_URL = re.compile(r"[\w+]+://(?P<project>[a-z0-9-]+)(?:/(?P<dataset>\w*))?/?(?:\?(?P<query>.*))?", re.I | re.ASCII)
_OPTIONS = (
    "datasets",
    "billing_project_id",
    "location",
    "maximum_bytes_billed",
    "credentials_path",
    "credentials_base64",
    "api_endpoint",
)
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


@dataclass(frozen=True)
class BigQueryAddress:
    project: str
    datasets: tuple[str, ...]
    """Empty for all of the project's."""
    home: str
    """The dataset in which a bare name is looked for, or nothing."""
    most_bytes: int
    options: Mapping[str, str] = field(repr=False)
    warnings: tuple[str, ...]

    @classmethod
    def parse(cls, url: str, context: UrlContext) -> "BigQueryAddress":
        parts = _URL.fullmatch(url)
        given = read_options(parts["query"] or "" if parts else "", _OPTIONS)
        further, cap = given.known.get("datasets", ""), given.known.get("maximum_bytes_billed", "")
        if not (parts and re.fullmatch(r"[\w,]*", further, re.ASCII) and re.fullmatch("(?:[1-9][0-9]{0,20})?", cap)):
            hint = "Write it as bigquery://PROJECT/DATASET, with options such as ?datasets=a,b&maximum_bytes_billed=N."
            raise RecallError("bad_database", "The BigQuery URL could not be read.", hint)
        variables = {"credentials_path": "GOOGLE_APPLICATION_CREDENTIALS", "api_endpoint": "BIGQUERY_EMULATOR_HOST"}
        options = {name: context.environment.get(variable, "") for name, variable in variables.items()}
        home = parts["dataset"] or ""
        datasets = tuple(dict.fromkeys(filter(None, [home, *further.split(",")])))
        most_bytes = min(context.most_bytes, int(cap or context.most_bytes))
        return cls(parts["project"].lower(), datasets, home, most_bytes, {**options, **given.known}, given.warnings)

    def __str__(self) -> str:
        return f"bigquery://{self.project}/{self.home}".rstrip("/")

    def connect(self) -> bigquery.Client:
        return bigquery.Client(
            self.options.get("billing_project_id") or self.project,
            self._credentials(),
            location=self.options.get("location"),
            client_info=ClientInfo(user_agent="recall"),
            client_options={"api_endpoint": self.options["api_endpoint"] or None},
        )

    def _credentials(self) -> Any:
        if self.options["api_endpoint"].startswith("http://"):
            return AnonymousCredentials()  # A token is never sent in the clear.
        try:
            with warnings.catch_warnings():
                # They warn against loading a stranger's file. This one is the owner's.
                warnings.simplefilter("ignore", DeprecationWarning)
                if encoded := self.options.get("credentials_base64"):
                    return google.auth.load_credentials_from_dict(json.loads(base64.b64decode(encoded)), _SCOPES)[0]
                if path := self.options["credentials_path"]:
                    return google.auth.load_credentials_from_file(str(user_path(path)), _SCOPES)[0]
            return google.auth.default(_SCOPES)[0]
        except (GoogleAuthError, ValueError, OSError, AttributeError):
            # The cause is left out, since it may quote the key.
            hint = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file."
            raise RecallError("connection_failed", f"No usable credentials were found for {self}.", hint) from None

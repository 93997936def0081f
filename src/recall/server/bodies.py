"""What the routes accept."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from recall.core.access import Role
from recall.core.dashboards import MOST_TILES
from recall.core.intent import MAX_QUESTION_LENGTH
from recall.memory.drafting import MAX_TEXT_LENGTH, MAX_TOPIC_LENGTH
from recall.semantic.requests import MOST_NAMES
from recall.sql.parse import MAX_SQL_LENGTH

NO_CONTROLS = r"^[^\x00-\x1f\x7f]*$"
NOT_BLANK = r"\S"
BATCH = r"^[a-z0-9]{8,64}$"
Name = Annotated[
    str, Field(min_length=1, max_length=MAX_TOPIC_LENGTH, pattern=r"^ *[^\x00-\x20\x7f][^\x00-\x1f\x7f]*$")
]
Topic = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH, description="A topic, or a note's id")]
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Sql = Annotated[str, Field(min_length=1, max_length=MAX_SQL_LENGTH)]


class Body(BaseModel):
    # A misspelt dry_run must not turn a preview into a change.
    model_config = ConfigDict(extra="forbid")


class InDatabase(Body):
    database: Annotated[Name | None, Field(description="One of several, if the request does not tell which")] = None


class Edit(Body):
    sql: Sql
    answer_id: Annotated[Name | None, Field(description="The answer whose query it replaces")] = None
    place: Annotated[int, Field(ge=0, le=1000, description="Which of that answer's results, from 0")] = 0


class Question(InDatabase):
    prompt: Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH)]
    session_id: Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f/]*$")] | None = None
    fresh: bool = False
    edit: Annotated[Edit | None, Field(description="Answer it with this query, and ask no model")] = None
    retry: Annotated[bool, Field(description="Replace the session's last turn, if it has this prompt")] = False


class Query(InDatabase):
    sql: Sql


class MetricQuery(InDatabase):
    names: Annotated[list[Name], Field(validation_alias=AliasChoices("names", "metrics"), max_length=MOST_NAMES)]
    group_by: Annotated[list[Name], Field(max_length=MOST_NAMES)] = []
    start: Annotated[Name | None, Field(description="The first day that counts, as 2026-01-01")] = None
    end: Annotated[Name | None, Field(description="The last day that counts")] = None
    where: Annotated[
        Text | list[Text] | dict[Name, Any] | None,
        Field(description="SQL conditions on dimensions, or the values that dimensions must have"),
    ] = None


class Title(Body):
    title: Name


Checks = list[Mapping[Name, Text]] | Mapping[Name, Text] | None


class Target(InDatabase):
    topic: Topic
    scope: Name | None = None


class NewNote(Target):
    text: Text
    kind: Name = "rule"
    check: Checks = None
    reason: Text = ""


class Correction(Target):
    text: Text
    supersedes: Name | None = None
    check: Checks = None
    reason: Text = ""
    dry_run: bool = False
    ask_model: Annotated[bool, Field(description="In a dry run, the model writes the queries that code cannot")] = False


class Confirmation(Target):
    rewritten: Annotated[bool, Field(description="Take the query that Recall proposed in its place")] = False
    keep: Annotated[
        Literal["newer", "both"] | None, Field(description="A reader's words replace the rule, or are added to it")
    ] = None


class Resolution(Target):
    keep: Literal["newer", "older", "both"]


class Teaching(InDatabase):
    question: Topic
    sql: Sql


class Draft(Body):
    kind: Literal["rule", "preference"]
    topic: Topic
    text: Text
    replaces: Annotated[str, Field(max_length=200, description="The id of the note that it changes")] = ""
    check: Checks = None


class DraftRequest(Body):
    answer_id: Name
    correction: Annotated[Text, Field(pattern=NOT_BLANK, description="What is true, in words")]
    topic: Annotated[Name | None, Field(description="The rule that the correction is about")] = None


class Feedback(Body):
    verdict: Literal["right", "wrong"]
    answer_id: Name | None = None
    session_id: Annotated[Name | None, Field(description="For that session's last answer, in place of an id")] = None
    correction: Annotated[Text | None, Field(pattern=NOT_BLANK, description="What is true, in words")] = None
    adds: Annotated[bool, Field(description="The correction is added to the rule, and does not replace it")] = False
    topic: Annotated[Name | None, Field(description="The rule that the correction is about")] = None
    draft: Annotated[Draft | None, Field(description="What /feedback/draft made of the correction")] = None
    sql: Annotated[Sql | None, Field(description="The right query")] = None
    dry_run: bool = False

    @model_validator(mode="after")
    def _is_one_verdict(self) -> Self:
        if not (self.answer_id or self.session_id):
            raise ValueError("give answer_id or session_id")
        if self.sql and self.correction:
            raise ValueError("give correction or sql, not both")
        if self.draft and not self.correction:
            raise ValueError("give the correction that the draft was made of")
        if self.verdict == "right" and (self.dry_run or self.sql or self.correction):
            raise ValueError("a right answer takes no correction, and has no preview")
        return self


class ModelChoice(Body):
    provider: Literal["gemini", "anthropic", "openai", "local"]
    key: Annotated[str, Field(max_length=500, pattern=r"^[!-~]*$")] = ""


class Pins(Body):
    answer_ids: Annotated[list[Name], Field(max_length=MOST_TILES)] = []


class NewDashboard(Title, Pins):
    pass


class TileChange(Body):
    title: Name | None = None
    is_wide: bool | None = None
    place: Annotated[int | None, Field(ge=0, le=MOST_TILES, description="Where it moves to, from 0")] = None
    seen: Annotated[bool, Field(description="Stop showing its restatement, until something else changes")] = False


class NewKey(Body):
    name: Name
    role: Role = "reader"
    tenant: Annotated[str, Field(max_length=200)] = ""


class Candidate(Body):
    url: Annotated[str | None, Field(min_length=1, max_length=10_000, pattern=NOT_BLANK)] = None
    upload: Annotated[str | None, Field(pattern=BATCH, description="The batch that files were uploaded to")] = None
    settings: Annotated[dict[Name, Any], Field(description="Its own settings, such as mask_columns")] = {}

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.url) == bool(self.upload):
            raise ValueError("give url or upload")
        return self


class NewConnection(Candidate):
    name: Name

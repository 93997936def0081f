from recall.core.answers import Usage
from recall.core.chat import Reply, ToolCall


def fenced(sql):
    return f"```sql\n{sql}\n```"


def labelled(sql, show="rows", **labels):
    """A block as a capable model is asked to write it."""
    return fenced("".join(f"-- {name}: {value}\n" for name, value in (labels | {"show": show}).items()) + sql)


def calls(**arguments):
    """A reply that calls each of these tools with its one argument."""
    names = {"describe_tables": "tables", "find_values": "text"}
    made = (ToolCall(tool, tool, {names.get(tool, "sql"): value}) for tool, value in arguments.items())
    return Reply("", "stop", Usage(1, 100, 10), tuple(made))


class ScriptedModel:
    """Gives its replies in order, the last one for ever, and records what it was shown."""

    name = "scripted:test"
    is_at_hand = True

    def __init__(self, *replies, prose="Here is the answer.", small=False):
        self.small = small
        self.prompts = []
        self.sql_prompts = []
        self.prose_prompts = []
        self._replies = [
            fenced(r) if isinstance(r, str) and r.startswith(("SELECT", "WITH", "DELETE")) else r for r in replies
        ]
        self._prose = prose

    @property
    def everything_shown(self):
        return "\n".join(self.sql_prompts + self.prose_prompts)

    async def reply(self, prompt):
        shown = "\n".join(message["content"] for message in prompt.as_messages())
        if prompt.system.startswith("You write"):
            self.prompts.append(prompt)
            self.sql_prompts.append(shown)
            reply = self._replies[min(len(self.sql_prompts), len(self._replies)) - 1]
        else:
            self.prose_prompts.append(shown)
            reply = self._prose
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, Reply) else Reply(reply, "stop", Usage(1, 100, 10))

    async def aclose(self):
        pass

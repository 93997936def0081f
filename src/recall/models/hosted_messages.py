"""Turns a prompt into pydantic-ai's messages, and its response into a reply. It is slow to import."""

from dataclasses import replace

from pydantic_ai import messages
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from recall.core.answers import Usage
from recall.core.chat import Finish, Message, Prompt, Reply
from recall.models.calls import read_calls

# As the providers spell them. pydantic-ai's own reason does not tell an unknown one from a missing one.
_WHOLE_REASONS = {
    "STOP",  # Gemini
    *("end_turn", "stop_sequence", "tool_use"),  # Anthropic
    *("completed", "stop", "tool_calls"),  # OpenAI
    *("eos", "eos_token"),  # Together, and Hugging Face's TGI
}


def history_of(prompt: Prompt) -> list[messages.ModelMessage]:
    history: list[messages.ModelMessage] = [messages.ModelRequest([messages.SystemPromptPart(prompt.system)])]
    for turn in prompt.turns:
        if turn.role == "assistant":
            history.append(_response_of(turn))
        elif isinstance(last := history[-1], messages.ModelRequest):
            # Gemini and Anthropic want the results of calls that were made together in one turn.
            last.parts = [*last.parts, _request_part(turn)]
        else:
            history.append(messages.ModelRequest([_request_part(turn)]))
    return history


def tools_of(prompt: Prompt) -> ModelRequestParameters:
    # Strict mode would rewrite the schemas, and not every compatible server knows it.
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=dict(tool.parameters), strict=False
        )
        for tool in prompt.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def read_response(response: messages.ModelResponse, may_omit_reason: bool) -> Reply:
    calls = read_calls((part.tool_call_id, part.tool_name, part.args) for part in response.tool_calls)
    ids = (call.id for call in calls)
    parts = [
        replace(part, tool_call_id=next(ids)) if isinstance(part, messages.ToolCallPart) else part
        for part in response.parts
    ]
    usage = Usage(1, response.usage.input_tokens, response.usage.output_tokens)
    return Reply(response.text or "", _finish(response, may_omit_reason), usage, calls, replace(response, parts=parts))


def _finish(response: messages.ModelResponse, may_omit_reason: bool) -> Finish:
    if response.finish_reason == "content_filter":
        return "blocked"
    reason = (response.provider_details or {}).get("finish_reason")
    is_whole = reason in _WHOLE_REASONS if reason else may_omit_reason
    return "stop" if is_whole else "length"


def _request_part(turn: Message) -> messages.ModelRequestPart:
    if turn.role == "tool":
        return messages.ToolReturnPart(turn.calls[0].name, turn.text, turn.calls[0].id)
    return messages.UserPromptPart(turn.text)


def _response_of(turn: Message) -> messages.ModelResponse:
    if isinstance(turn.original, messages.ModelResponse):
        return turn.original
    text = [messages.TextPart(turn.text)] if turn.text else []
    calls = [messages.ToolCallPart(call.name, dict(call.arguments), call.id) for call in turn.calls]
    return messages.ModelResponse([*text, *calls])

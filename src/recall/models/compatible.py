"""Chat Completions, as servers other than OpenAI's speak it. It is slow to import."""

import json

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider


class CompatibleModel(OpenAIChatModel):
    def __init__(self, name: str, provider: OpenAIProvider) -> None:
        # The server decides whether it has tools. pydantic-ai would refuse them for some of OpenAI's model names.
        profile = OpenAIModelProfile(openai_chat_function_tools_require_reasoning_off=False)
        super().__init__(name, provider=provider, profile=profile)

    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        """Accepts an empty finish reason, a call without an id, and arguments that are not text."""
        completion = response.model_dump(warnings=False)
        for choice in completion["choices"] or ():
            # pydantic-ai has already noted that it was missing.
            choice["finish_reason"] = choice["finish_reason"] or "stop"
            for call in choice["message"]["tool_calls"] or ():
                call["id"] = call["id"] or ""
                if not isinstance(arguments := call["function"]["arguments"], str):
                    call["function"]["arguments"] = json.dumps(arguments or {})
        return LenientChatCompletion.model_validate(completion)

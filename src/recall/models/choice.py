"""Turns the `model` setting into a model. Nothing is imported, loaded or downloaded until it is asked something."""

from collections.abc import Mapping
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.ports import Model, Operator

DEFAULT_MODELS = {
    "gemini": "gemini-3.8-flash",
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.1-terra",
    "ollama": "qwen3:4b-instruct",  # The plain tag thinks, even when it is told not to.
}
_SIGNS = {
    "GEMINI_API_KEY": "gemini",
    "ANTHROPIC_API_KEY": "anthropic",
    "OPENAI_API_KEY": "openai",
    "OLLAMA_BASE_URL": "ollama",
}


def choose_model(
    setting: str | None, environment: Mapping[str, str], cache: Path, operator: Operator, timeout: float = 0
) -> Model | None:
    """`timeout` is the seconds to wait for one reply from a provider, or 0 for that provider's default."""
    setting = setting or next((provider for sign, provider in _SIGNS.items() if environment.get(sign)), "local")
    provider, _, name = (part.strip() for part in setting.partition(":"))
    provider = provider.lower()
    if provider == "none":
        return None
    if provider == "local":
        from recall.models.local import LocalModel
        from recall.models.weights import Weights

        return LocalModel(Weights(name, cache, environment, operator), cache)
    if provider not in DEFAULT_MODELS:
        hint = "Use gemini:NAME, anthropic:NAME, openai:NAME, ollama:NAME, local, local:FILE_OR_HUB_REPO or none."
        raise RecallError("bad_settings", f"The model {setting!r} names no known provider.", hint)
    name = name or environment.get(f"{provider.upper()}_MODEL") or DEFAULT_MODELS[provider]
    if provider == "ollama":
        from recall.models.ollama import OllamaModel, ollama_url

        return OllamaModel(name, ollama_url(environment), timeout)
    from recall.models.hosted import HostedModel

    return HostedModel(provider, name, environment, timeout)

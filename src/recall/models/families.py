"""The models that Recall can convert from the hub's format, and all that differs between them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    architecture: str
    pre_tokenizer: str
    """Both as llama.cpp names them."""
    quantization: str
    kept_share: float
    """The converted file's size, as a share of the download's."""
    chat_template: str = ""
    """Empty for the publisher's own."""


# Thinking is off. The publisher's template also puts today's date first, which would spoil a saved prefix every day.
_SMOLLM3_TEMPLATE = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' }}"
    "{% if m.role == 'system' %}{{ 'Reasoning Mode: /no_think\\n\\n' }}{% endif %}"
    "{% if m.role == 'assistant' %}{{ '<think>\\n\\n</think>\\n' }}{% endif %}"
    "{{ m.content + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' }}{% endif %}"
)
_FAMILIES = {
    "smollm2": Family("llama", "smollm", "Q8_0", kept_share=0.53),
    "smollm3": Family("smollm3", "smaug-bpe", "Q4_0", kept_share=0.303, chat_template=_SMOLLM3_TEMPLATE),
}


def family_of(repository: str) -> Family | None:
    return next((family for name, family in _FAMILIES.items() if name in repository.lower()), None)

"""Converts a model from the hub's format to a quantized GGUF file for llama.cpp."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that the weights use)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from recall.core.errors import RecallError
from recall.models.families import Family


def convert_to_gguf(
    name: str, family: Family, files: Mapping[str, Path], target: Path, on_tensor: Callable[[int, int], None]
) -> None:
    """`on_tensor` is told how many of how many are done, and may raise to stop the work."""
    out = gguf.GGUFWriter(target, family.architecture)
    try:
        config, tokenizer, chat = (
            json.loads(files[file].read_bytes()) for file in ("config.json", "tokenizer.json", "tokenizer_config.json")
        )
        shards = [files[file] for file in sorted(files) if file.endswith(".safetensors")]
        out.add_name(name)
        _add_shape(out, config)
        _add_tokenizer(out, family, tokenizer, config)
        out.add_chat_template(family.chat_template or chat["chat_template"])
        _add_weights(out, family, shards, config, on_tensor)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
    except (KeyError, ValueError, SafetensorError) as error:
        hint = f"Delete {target.parent} and try again, or use --model local:FILE.gguf."
        raise RecallError("download_failed", f"{name} could not be converted ({error}).", hint) from error
    finally:
        out.close()


def _add_shape(out: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(
    out: gguf.GGUFWriter, family: Family, tokenizer: Mapping[str, Any], config: Mapping[str, Any]
) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(ids, key=ids.get)
    kinds = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(family.pre_tokenizer)
    out.add_token_list(tokens)
    out.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)


def _add_weights(
    out: gguf.GGUFWriter,
    family: Family,
    shards: Sequence[Path],
    config: Mapping[str, Any],
    on_tensor: Callable[[int, int], None],
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[family.architecture.upper()], config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = [(shard, key) for shard in shards for key in _keys(shard)]
    for done, (shard, key) in enumerate(tensors, 1):
        weight = _read(shard, key)
        if heads := rotary_heads.get(key.split(".")[-2]):
            weight = _interleave_rotary(weight, heads)
        name = names.get_name(key, try_suffixes=(".weight",))
        if name is None:
            raise KeyError(key)
        if weight.ndim == 1:
            out.add_tensor(name, weight)
        else:
            # The embeddings are the output layer too, so they keep eight bits.
            kind = gguf.GGMLQuantizationType["Q8_0" if name == "token_embd.weight" else family.quantization]
            out.add_tensor(name, gguf.quants.quantize(weight, kind), raw_dtype=kind)
        on_tensor(done, len(tensors))


def _keys(shard: Path) -> list[str]:
    with safe_open(shard, "numpy") as weights:
        return list(weights.keys())


def _read(shard: Path, key: str) -> NDArray[np.float32]:
    # Opened for each tensor, since what has been read of an open shard counts towards the process's memory.
    with safe_open(shard, "numpy") as weights:
        return np.asarray(weights.get_tensor(key), np.float32)


def _interleave_rotary(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The hub stores a head's rotary halves one after the other; GGUF wants them paired."""
    rows, columns = weight.shape
    return weight.reshape(heads, 2, rows // heads // 2, columns).swapaxes(1, 2).reshape(rows, columns)

"""Convert a SmolLM2 checkpoint from safetensors to GGUF, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float32]


def convert(folder: Path, target: Path) -> None:
    """Write the checkpoint in `folder` to `target`, which appears only once it is whole."""
    config = _read_json(folder / "config.json")
    unfinished = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(unfinished, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, folder, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _read_tensors(folder):
        if name.endswith("q_proj.weight"):
            weights = _interleave(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _interleave(weights, config["num_key_value_heads"])
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if gguf_name is None:
            raise ValueError(f"unknown tensor {name}")
        kind = _precision(name, weights, config["hidden_size"])
        writer.add_tensor(gguf_name, gguf.quants.quantize(weights, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def _precision(name: str, weights: Weights, width: int) -> gguf.GGMLQuantizationType:
    if weights.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    # Four bits cost too much in narrow models, and in the embeddings that double as the output.
    if width < 2048 or "embed_tokens" in name:
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType.Q4_0


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(folder / "tokenizer_config.json")["chat_template"])


def _read_tensors(folder: Path) -> Iterator[tuple[str, Weights]]:
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            header_size = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(header_size))
            header.pop("__metadata__", None)
            for name, entry in header.items():
                if entry["dtype"] != "BF16":
                    raise ValueError(f"{name} is {entry['dtype']}, not BF16")
                start, end = entry["data_offsets"]
                file.seek(8 + header_size + start)
                halves = np.frombuffer(file.read(end - start), dtype="<u2")
                # numpy has no BF16, which is the upper half of a float32.
                widened = (halves.astype(np.uint32) << 16).view(np.float32)
                yield name, widened.reshape(entry["shape"])


def _interleave(weights: Weights, heads: int) -> Weights:
    """Reorder each head's rows from transformers' rotary layout to llama.cpp's."""
    halves = weights.reshape(heads, 2, weights.shape[0] // heads // 2, -1)
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))

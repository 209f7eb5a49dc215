"""Find the GGUF file for the embedded model: on disk, on Hugging Face, or by converting."""

import re
from pathlib import Path

from filelock import FileLock

from reflexion.errors import SetupError
from reflexion.events import Listener

DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_CONVERTIBLE = re.compile(r"HuggingFaceTB/SmolLM2-\w+(\.\w+)?-Instruct")
_HUB_NAME = re.compile(r"(\w[\w.-]*/[\w.-]+)(?:[:/](.+))?")
_PREFERRED_FORMATS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0", "")


def find_weights(name: str, on_event: Listener) -> Path:
    """`name` is a path, or `owner/repository` with an optional `:FORMAT` or `/file.gguf`."""
    from huggingface_hub.constants import HF_HOME

    path = Path(name).expanduser()
    if path.is_file():
        return _checked(path)
    hub_name = _HUB_NAME.fullmatch(name)
    if hub_name is None or hub_name[1].lower().endswith(".gguf"):
        raise SetupError(
            f"There is no model file {name}. After local:, give a GGUF path or owner/repository."
        )
    repository, wanted = hub_name[1], hub_name[2] or ""
    # Beside the hub's own cache, so that every REFLEXION_HOME shares one copy.
    folder = Path(HF_HOME) / "reflexion"
    target = folder / (re.sub(r"[^\w.-]", "--", name) + ".gguf")
    pointer = target.with_suffix(".path")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if pointer.is_file() and (known := Path(pointer.read_text(encoding="utf-8"))).is_file():
            return known
        on_event({"event": "notice", "message": f"Fetching {name} from Hugging Face, once."})
        try:
            found = _fetch(repository, wanted, target, on_event)
        except SetupError:
            raise
        except Exception as error:
            said = str(error).strip().split("\n")[0][:160]
            raise SetupError(
                f"{name} could not be fetched from Hugging Face ({said}). "
                "Check the name and the network, or use --model local:FILE.gguf."
            ) from None
        pointer.write_text(str(found), encoding="utf-8")
    return found


def _fetch(repository: str, wanted: str, target: Path, on_event: Listener) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    from reflexion.models.convert import convert

    if not _CONVERTIBLE.fullmatch(repository):
        return _download_gguf(repository, wanted)
    try:
        return _download_gguf(f"{repository}-GGUF", wanted)
    except HfHubHTTPError:
        needed = ["config.json", "tokenizer*.json", "model*.safetensors"]
        checkpoint = snapshot_download(repository, allow_patterns=needed)
    on_event({"event": "notice", "message": "Converting the weights. This takes about a minute."})
    convert(Path(checkpoint), target)
    return target


def _download_gguf(repository: str, wanted: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    files = sorted(
        f for f in list_repo_files(repository) if f.endswith(".gguf") and "mmproj" not in f
    )
    for part in [wanted.lower()] if wanted else _PREFERRED_FORMATS:
        if matching := [file for file in files if part in file.lower()]:
            stem = re.sub(r"-\d+-of-\d+\.gguf$", "", matching[0])
            shards = [file for file in matching if file.startswith(stem)]
            paths = [Path(hf_hub_download(repository, shard)) for shard in shards]
            return paths[0]
    raise SetupError(
        f"{repository} has no {wanted or 'GGUF'} file. "
        + (f"Choose from: {', '.join(files[:8])}." if files else "Name a GGUF repository.")
    )


def _checked(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise SetupError(f"{path} is not a GGUF file. Give a model in that format.")
    return path

from pathlib import Path

import pytest

import reflexion

pytest.importorskip("xllamacpp")

HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"
TINY = "local:HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.mark.slow
def test_a_real_model_finds_a_fact_that_only_the_files_hold():
    run = reflexion.ask(
        "How many passengers does the ferry Tern carry?",
        docs=HARBOUR,
        model=TINY,
        checker="lexical",
    )
    assert "148" in run.short_answer
    assert run.references[0].source.endswith("ferry.md")
    assert any("148 passengers" in c.quote for claim in run.claims for c in claim.citations)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "no model file"),
        (b"text", "not a GGUF file"),
        (b"GGUF but torn", "could not be loaded"),
    ],
)
def test_a_bad_model_file_is_named(tmp_path, content, complaint):
    if content:
        (tmp_path / "model.gguf").write_bytes(content)
    with pytest.raises(reflexion.SetupError, match=complaint):
        reflexion.ask("Why?", docs=HARBOUR, model="local:model.gguf")


@pytest.mark.parametrize(
    ("name", "fetched"),
    [
        ("maker/model", "m-Q4_K_M.gguf"),
        ("maker/model:q8_0", "m-Q8_0.gguf"),
        ("maker/model/m-F16.gguf", "m-F16.gguf"),
    ],
)
def test_a_hub_name_picks_one_file_and_is_then_found_offline(monkeypatch, tmp_path, name, fetched):
    import huggingface_hub

    from reflexion.models.weights import find_weights

    def download(repository, file):
        (tmp_path / file).write_bytes(b"GGUF")
        return tmp_path / file

    files = ["README.md", "m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf"]
    monkeypatch.setattr("huggingface_hub.constants.HF_HOME", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: files)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert find_weights(name, print).name == fetched
    files.clear()
    assert find_weights(name, print).name == fetched

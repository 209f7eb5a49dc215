"""Run generated Python in bubblewrap: no network, no keys, no home folder, and within limits."""

import functools
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reflexion.errors import ServiceError, SetupError
from reflexion.reflection.examples import Example
from reflexion.reflection.process import Finished, run_process

MEGABYTE = 2**20
_HARNESS = Path(__file__).with_name("harness")
_HARNESS_NAME = "_reflexion_harness"
_SCRATCH_BYTES = 256 * MEGABYTE
_WAY_OUT = "or pass --no-sandbox to run generated code with your own access"
# Not the whole of /usr: applications and their .env files live in /usr/src.
_SYSTEM = (
    *(f"{root}/{name}" for root in ("", "/usr") for name in ("bin", "lib", "lib64")),
    *("/usr/local/lib", "/usr/share/fonts", "/usr/share/zoneinfo"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"),
)


class Outcome(BaseModel):
    """What came of running some code. `failures` are in words for the model that wrote it."""

    failures: list[str] = []
    ran: bool = False
    checks: int = 0
    checks_passed: int = 0
    output: str = ""
    picture_base64: str | None = None

    @property
    def passed(self) -> bool:
        return self.ran and not self.failures


@dataclass(frozen=True)
class Sandbox:
    """Where code runs. An `isolated` one cannot be made where bubblewrap does not work."""

    isolated: bool = True
    seconds: float = 20.0
    memory_bytes: int = 2048 * MEGABYTE
    output_bytes: int = MEGABYTE

    def __post_init__(self) -> None:
        if self.isolated:
            _bubblewrap()

    async def run(
        self,
        code: str,
        *,
        tests: str | None = None,
        examples: Sequence[Example] = (),
        chart: Mapping[str, Any] | None = None,
    ) -> Outcome:
        """Run `code`, then check it by `tests` and `examples`, or as a `chart` of that data."""
        job = {
            "code": code,
            "tests": tests,
            "examples": examples,
            "chart": chart,
            "limits": {
                "RLIMIT_AS": self.memory_bytes,
                "RLIMIT_FSIZE": _SCRATCH_BYTES,
                "RLIMIT_CORE": 0,
                # Outside a sandbox this would count all the user's other processes.
                **({"RLIMIT_NPROC": 256} if self.isolated else {}),
            },
        }
        with tempfile.TemporaryDirectory(prefix="reflexion-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            _lay_out(folder, job)
            command, env = self._command(folder)
            finished = await run_process(
                command, folder / "scratch", env, self.seconds, self.output_bytes
            )
            return self._outcome(finished, folder / "report.json")

    def _command(self, folder: Path) -> tuple[list[str], dict[str, str]]:
        if not self.isolated:
            env = _environment(str(folder), str(folder / "scratch"))
            return [sys.executable, "-B", "-m", _HARNESS_NAME, str(folder)], env
        command = [
            *_bubblewrap(),
            *("--ro-bind", str(folder), "/job"),
            *("--bind", str(folder / "report.json"), "/job/report.json"),
            *("--remount-ro", "/", "--chdir", "/scratch"),
            *(_interpreter(), "-B", "-m", _HARNESS_NAME, "/job"),
        ]
        return command, _environment(os.pathsep.join(["/job", *_packages()]), "/scratch")

    def _outcome(self, finished: Finished, report: Path) -> Outcome:
        if finished.stopped == "time":
            failure = f"The code was stopped after {self.seconds:g} seconds. Does a loop never end?"
        elif finished.stopped == "output":
            failure = f"The code was stopped after printing {self.output_bytes:,} bytes."
        else:
            try:
                outcome = Outcome.model_validate_json(report.read_bytes())
                return outcome.model_copy(update={"output": finished.output})
            except FileNotFoundError:
                pass
            except ValidationError:
                if not report.stat().st_size and finished.output.startswith("bwrap:"):
                    said = finished.output.splitlines()[0]
                    raise ServiceError(
                        f"The sandbox failed ({said}). Fix it, {_WAY_OUT}."
                    ) from None
            failure = f"Python ended with status {finished.status} before the code had finished."
        return Outcome(failures=[failure], output=finished.output)


def _lay_out(folder: Path, job: dict[str, Any]) -> None:
    shutil.copytree(_HARNESS, folder / _HARNESS_NAME)
    (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
    (folder / "report.json").touch()
    (folder / "scratch").mkdir()


def _interpreter() -> str:
    """The real program behind a virtual environment's chain of links."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def _packages() -> list[str]:
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*own, *site.getsitepackages()]


def _environment(python_path: str, scratch: str) -> dict[str, str]:
    kept = {
        name: os.environ[name] for name in ("LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ
    }
    return kept | {
        "PATH": os.defpath,
        "HOME": scratch,
        "USERPROFILE": scratch,
        "TMPDIR": scratch,
        "PYTHONPATH": python_path,
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONHASHSEED": "0",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "MPLBACKEND": "Agg",
        # Each thread reserves address space, which is what the memory limit counts.
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",
    }


def _bubblewrap() -> tuple[str, ...]:
    program = shutil.which("bwrap")
    if program is None:
        fix = "Install it (apt install bubblewrap)" if sys.platform == "linux" else "Use Linux"
        raise SetupError(f"Generated code runs in bubblewrap, which is missing. {fix}, {_WAY_OUT}.")
    return _proven_command(program)


@functools.cache
def _proven_command(program: str) -> tuple[str, ...]:
    base = Path(sys.base_prefix).resolve()
    readable = [*_SYSTEM, str(base / "lib"), str(base / "lib64"), _interpreter(), *_packages()]
    # Before version 0.7, bubblewrap cannot bound the size of a folder.
    for size in (("--size", str(_SCRATCH_BYTES)), ()):
        command = (
            *(program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
            *("--dev", "/dev"),
            *(
                word
                for path in ("/scratch", "/tmp", "/dev/shm")
                for word in (*size, "--tmpfs", path)
            ),
            *("--remount-ro", "/dev"),
            *(word for path in dict.fromkeys(readable) for word in ("--ro-bind-try", path, path)),
        )
        trial = subprocess.run(
            [*command, _interpreter(), "-S", "-c", ""],
            env=_environment("", "/scratch"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if trial.returncode == 0:
            return command
    said = " ".join(trial.stderr.decode(errors="replace").split())[:200]
    raise SetupError(
        f"bubblewrap cannot make a sandbox here ({said}). "
        f"Allow it unprivileged user namespaces, {_WAY_OUT}."
    )

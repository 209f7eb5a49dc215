"""Run a program under limits on time and output, and leave nothing of it behind."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass
class Finished:
    """`output` is standard output and error together. `stopped` names the limit that was hit."""

    status: int | None
    output: str
    stopped: Literal["time", "output"] | None


async def run_process(
    command: Sequence[str], folder: Path, env: Mapping[str, str], seconds: float, output_bytes: int
) -> Finished:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=env,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout is not None
    output = bytearray()
    stopped: Literal["time", "output"] | None = None
    try:
        async with asyncio.timeout(seconds):
            while len(output) <= output_bytes and (chunk := await process.stdout.read(65536)):
                output += chunk
            if len(output) > output_bytes:
                stopped = "output"
            else:
                await process.wait()
    except TimeoutError:
        stopped = "time"
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
        # The pipe must be drained before the process counts as ended.
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 2)
    text = output[:output_bytes].decode(errors="replace").replace("\0", "")
    return Finished(process.returncode, text, stopped)

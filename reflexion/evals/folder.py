"""The folder of an evaluation. Each file appears whole or not at all, so a kill spoils nothing."""

import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reflexion.api.runs import as_record
from reflexion.errors import SetupError
from reflexion.evals.cases import Case
from reflexion.evals.plan import Plan, Variant, flag
from reflexion.evals.trials import Stage, Trial
from reflexion.run import FORMAT_VERSION
from reflexion.store import check_version

_MANIFEST = "evaluation.json"


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Make the folder, and keep other processes from running cases into it."""
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            visible = {one.name for one in self.path.iterdir() if not one.name.startswith(".")}
            if visible and _MANIFEST not in visible:
                raise SetupError(f"{self.path} holds other files. Give --output a new folder.")
            lock.acquire()
        except Timeout:
            raise SetupError(
                f"An evaluation is still running in {self.path}. Wait for it, or stop it."
            ) from None
        except OSError as error:
            raise self._unwritable(error) from None
        try:
            yield
        finally:
            lock.release()

    def load(self) -> tuple[Plan, list[Case]]:
        fields = self.read(_MANIFEST)
        if fields is not None:
            check_version(fields)
            with suppress(ValueError, KeyError, TypeError):
                return Plan(**fields["plan"]), [Case(**case) for case in fields["cases"]]
        raise SetupError(
            f"{self.path} holds no readable evaluation. "
            "Give a file of cases, and as --output a new folder or that of an earlier go."
        )

    def save(self, plan: Plan, cases: Sequence[Case]) -> None:
        fields = {"plan": plan.model_dump(), "cases": [case.model_dump() for case in cases]}
        self.write_json(_MANIFEST, {"format_version": FORMAT_VERSION, **fields})

    def earlier_plan(self) -> Plan | None:
        """The plan of the runs that finished here. Faults alone bind the next go to nothing."""
        names = (f"runs/{path.name}" for path in self.path.glob("runs/*.json"))
        finished = any((self.read(name) or {}).get("stages") for name in names)
        return self.load()[0] if finished else None

    def refuse_mixing(self, before: dict[str, Any], now: dict[str, Any]) -> None:
        for name in sorted(before.keys() | now.keys()):
            if before.get(name) != now.get(name):
                raise SetupError(
                    f"The runs in {self.path} were made with a different {flag(name)}. "
                    "Repeat their options, or give --output a new folder."
                )

    @staticmethod
    def run_name(case: Case, variant: Variant) -> str:
        return f"runs/{case.key}-{variant}.json"

    def trial(self, case: Case, variant: Variant) -> Trial | None:
        """The saved run. One that cannot be read counts as not yet made."""
        if (fields := self.read(self.run_name(case, variant))) is not None:
            check_version(fields)
            with suppress(ValueError, KeyError, TypeError):
                return Trial(as_record(fields), [Stage(**stage) for stage in fields["stages"]])
        return None

    def save_trial(self, case: Case, variant: Variant, trial: Trial) -> None:
        """As an exported run with one more field, so that `reflexion show` opens it."""
        stages = [stage.model_dump() for stage in trial.stages]
        fields = trial.record.model_dump() | {"stages": stages}
        self.write_json(self.run_name(case, variant), fields)

    def picture(self, stage: Stage) -> bytes | None:
        if not stage.picture:
            return None
        # Found from here, since the folder may have moved since the picture was drawn.
        path = self.path.joinpath("pictures", *Path(stage.picture).parts[-2:])
        try:
            return path.read_bytes()
        except OSError as error:
            raise SetupError(f"{path} cannot be read ({error.strerror}). Restore it.") from None

    def read(self, name: str) -> dict[str, Any] | None:
        try:
            fields = json.loads((self.path / name).read_bytes())
        except (OSError, ValueError):
            return None
        return fields if isinstance(fields, dict) else None

    def write_json(self, name: str, fields: Any) -> None:
        self.write(name, json.dumps(fields, indent=1).encode())

    def write(self, name: str, content: bytes) -> None:
        target = self.path / name
        draft = target.with_name(f".{secrets.token_hex(4)}.tmp")
        try:
            target.parent.mkdir(exist_ok=True)
            draft.write_bytes(content)
            draft.replace(target)
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> SetupError:
        return SetupError(
            f"Results cannot be saved in {self.path} ({error.strerror}). Choose another --output."
        )

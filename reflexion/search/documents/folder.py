"""Finds the files under the paths that a user gave, and the names to cite them by."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reflexion.errors import SetupError
from reflexion.search.documents.readers import READERS

_NOT_DOCUMENTS = {"node_modules", "__pycache__", "__MACOSX", "site-packages"}


@dataclass(frozen=True)
class File:
    label: str
    stamp: str
    """Changes whenever the content may have."""


@dataclass
class Listing:
    roots: list[Path]
    files: dict[str, File] = field(default_factory=dict)
    other_types: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def list_files(paths: Iterable[str | os.PathLike[str]], home: Path) -> Listing:
    """Every readable type of file, once each, by absolute path."""
    listing = Listing(sorted({root_of(path) for path in paths}))
    seen: set[tuple[int, int]] = set()
    for root in listing.roots:
        label = _label(root, listing.roots)
        found = _walk(root, label, home, listing) if root.is_dir() else [(str(root), label)]
        for path, name in found:
            try:
                status = os.stat(path)  # noqa: PTH116 (pathlib doubles the time to reopen)
            except OSError as error:
                listing.problems.append(f"{name} cannot be read ({error.strerror}). Check it.")
                continue
            identity = (status.st_dev, status.st_ino)
            if stat.S_ISREG(status.st_mode) and not (status.st_ino and identity in seen):
                seen.add(identity)
                # Copying can keep a file's size and modification time, but not its change time.
                stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
                listing.files[path] = File(name, stamp)
    return listing


def root_of(given: str | os.PathLike[str]) -> Path:
    if not os.fspath(given).strip():
        raise SetupError("--docs got an empty path. Name a file or folder.")
    try:
        path = Path(os.path.abspath(Path(given).expanduser()))  # noqa: PTH100 (keeps links' names)
        path.stat()
    except FileNotFoundError:
        raise SetupError(f"{given} does not exist. Give --docs a file or folder.") from None
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SetupError(f"{given} cannot be read ({reason}). Check the path.") from None
    return path


def _label(root: Path, roots: list[Path]) -> str:
    """The path from the working folder, or else the shortest ending that no other root shares."""
    here = Path.cwd()
    if root.is_relative_to(here) and here != here.parent:
        return root.relative_to(here).as_posix()
    for length in range(1, len(root.parts)):
        ending = root.parts[-length:]
        if not any(other != root and other.parts[-length:] == ending for other in roots):
            return "/".join(ending)
    return root.as_posix()


def _walk(root: Path, label: str, home: Path, listing: Listing) -> Iterator[tuple[str, str]]:
    def note(error: OSError) -> None:
        name = Path(error.filename).name
        listing.problems.append(f"{name} cannot be read ({error.strerror}). Check its access.")

    visited = {home.resolve(), (home / "index").resolve()} - {root.resolve()}
    for folder, subfolders, names in os.walk(root, onerror=note, followlinks=True):
        real = Path(folder).resolve()
        if real in visited or "pyvenv.cfg" in names:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n not in _NOT_DOCUMENTS)
        place = (label / Path(folder).relative_to(root)).as_posix()
        prefix = "" if place == "." else f"{place}/"
        for name in sorted(names):
            # Word keeps a lock file, named ~$..., beside each open document.
            if name.startswith((".", "~$")):
                continue
            if name[name.rfind(".") :].lower() in READERS:
                yield f"{folder}{os.sep}{name}", prefix + name
            else:
                listing.other_types.append(prefix + name)

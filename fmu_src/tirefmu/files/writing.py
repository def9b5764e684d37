"""Writing files so that nobody ever finds half of one."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """A folder to write in. If the block ends well, what it holds moves into `folder`, over any earlier files."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as drafts:
        yield Path(drafts)
        for draft in sorted(Path(drafts).iterdir()):
            draft.replace(folder / draft.name)


def write_files(folder: Path, contents: Mapping[str, str | bytes]) -> list[Path]:
    """Earlier files of these names stay until all the new ones are complete. Text is written as UTF-8."""
    with drafting(folder) as drafts:
        for name, content in contents.items():
            (drafts / name).write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    return [folder / name for name in contents]


def write_file(path: Path, content: str | bytes) -> None:
    write_files(path.parent, {path.name: content})

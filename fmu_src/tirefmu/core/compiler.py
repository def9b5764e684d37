"""C sources to shared libraries for any platform, with the zig compiler that pip installs. Results are cached."""

import hashlib
import os
import platform
import struct
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import platformdirs

from tirefmu.core.errors import ModelError

# No contraction to fused multiply-adds, so that every processor rounds alike.
FLAGS = ("-O2", "-std=c99", "-shared", "-fPIC", "-s", "-fvisibility=hidden", "-ffp-contract=off", "-fno-math-errno")


class Target(NamedTuple):
    triple: str
    suffix: str


TARGETS = {
    "x86_64-linux": Target("x86_64-linux-gnu.2.17", ".so"),
    "aarch64-linux": Target("aarch64-linux-gnu.2.17", ".so"),
    "x86_64-windows": Target("x86_64-windows-gnu", ".dll"),
    "x86_64-darwin": Target("x86_64-macos", ".dylib"),
    "aarch64-darwin": Target("aarch64-macos", ".dylib"),
}


def host_target() -> str:
    machine = platform.machine().lower()
    name = f"{ {'amd64': 'x86_64', 'arm64': 'aarch64'}.get(machine, machine) }-{platform.system().lower()}"
    if name not in TARGETS:
        raise ModelError(f"this machine ({name}) is none of {', '.join(TARGETS)}")
    return name


def cache_folder() -> Path:
    return Path(os.environ.get("TIREFMU_CACHE") or platformdirs.user_cache_dir("tirefmu")).absolute()


def shared_library(name: str, main: str, sources: Mapping[str, bytes], target: str) -> Path:
    """The library compiled from the file `main`, which may include the other `sources`. The path is in the cache."""
    triple, suffix = TARGETS[target]
    command = ["cc", *FLAGS, "-target", triple, "-mcpu=baseline", "-I.", main, "-o", name + suffix]
    if suffix == ".dylib":
        command.append(f"-Wl,-install_name,@rpath/{name}{suffix}")  # else it holds a path of this machine
    key = hashlib.sha256(repr((version("ziglang"), command, sorted(sources.items()))).encode()).hexdigest()
    library = cache_folder() / f"{name}-{key[:32]}{suffix}"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            for file_name, content in sources.items():
                Path(folder, file_name).write_bytes(content)
            zig = subprocess.run(
                [sys.executable, "-m", "ziglang", *command], cwd=folder, capture_output=True, text=True
            )
            if zig.returncode:
                raise ModelError(f"compiling {name} for {target} failed:\n{zig.stderr[-2000:]}")
            Path(folder, name + suffix).replace(library)
    return library


def universal_library(libraries: Sequence[bytes]) -> bytes:
    """Mach-O libraries for several processors as one file: a table of them, then each on a 16 kB boundary."""
    alignment = 14
    table, body = struct.pack(">II", 0xCAFEBABE, len(libraries)), bytes(1 << alignment)
    for library in libraries:
        body += bytes(-len(body) % (1 << alignment))
        processor, subtype = struct.unpack_from("<II", library, 4)
        table += struct.pack(">IIIII", processor, subtype, len(body), len(library), alignment)
        body += library
    return table + body[len(table) :]

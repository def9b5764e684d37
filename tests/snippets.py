"""Runs the code blocks of a docs page, in order, as a reader would.

A block's fence says what to do with it: `python` and `sh` are run, `python file=motor.py` (in any language) is saved
under that name, and `sh untested` (an install command, say) is left alone, as is every other language.
"""

import contextlib
import io
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]


@dataclass
class Session:
    names: dict = field(default_factory=lambda: {"__name__": "__main__"})
    """The variables of the Python blocks, which share them."""
    printed: str = ""


def blocks(page):
    """The words after each opening fence, and the code. `page` is relative to the repository's root."""
    tokens = MarkdownIt().parse((ROOT / page).read_text(encoding="utf-8"))
    return [(token.info.split(), token.content) for token in tokens if token.type == "fence"]


def run_page(page, folder, environment=None):
    """Run the page with `folder` as the working directory. `environment` adds variables for its shell commands."""
    session = Session()
    runnable = [(words, code) for words, code in blocks(page) if words and "untested" not in words]
    assert runnable, f"{page} has no code"
    for (language, *options), code in runnable:
        if options and options[0].startswith("file="):
            (folder / options[0].removeprefix("file=")).write_text(code, encoding="utf-8")
        elif language == "sh":
            session.printed += run_shell(code, folder, environment)
        elif language == "python":
            with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, str(page), "exec"), session.names)
            session.printed += printed.getvalue()
    return session


def run_shell(code, folder, environment=None):
    """What the commands print. `python` and `tirefmu` are those that run the tests."""
    variables = os.environ | (environment or {})
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), variables["PATH"]])
    run = subprocess.run(["sh", "-ec", code], cwd=folder, env=variables, capture_output=True, text=True)
    assert run.returncode == 0, f"{code}\n{run.stdout}\n{run.stderr}"
    return run.stdout


def table_rows(page, headings):
    """The cells of each row of the table whose headings begin so, as in "host | FMU"."""
    _, table = (ROOT / page).read_text(encoding="utf-8").split(f"\n| {headings} |")
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in table.split("\n\n")[0].splitlines()[2:]]

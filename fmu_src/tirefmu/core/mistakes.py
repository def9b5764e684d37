"""An error in a user's code, as a message with the line and the fix."""

import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

from tirefmu.core import own_code
from tirefmu.core.errors import ModelError
from tirefmu.core.layout import unknown_name

_LIBRARIES = {own_code.ROOT, "casadi", "numpy", "scipy", "pythonfmu", *sys.stdlib_module_names}

_MATHS = "`from tirefmu import maths`"
NOT_A_NUMBER = f"`math` and `float()` cannot be traced on a variable. Use {_MATHS}: maths.sin(x)"
# By words in the error that CasADi, NumPy or Python raises.
_FIXES = {
    "truth value": f"`if`, `and`, `or`, `not`, `max` and `min` cannot be traced on a variable. Use {_MATHS}: "
    "maths.where(condition, then, otherwise), all_of, any_of, negation, maximum, minimum",
    "to_int not defined": f"A variable has no number while it is traced. Use {_MATHS}: maths.ceil(x), or maths.choose",
    "not SX": f"A variable cannot be an index. Use {_MATHS}: maths.choose(choice, first, second)",
    "numpy.": f"This NumPy function cannot be traced. Use arithmetic and {_MATHS}",
    "'SX'": f"This cannot be traced on a variable. Use arithmetic and {_MATHS}: maths.all_of, any_of, negation, where",
}


class Mistake(ModelError):
    def __init__(self, file: str, line: int, problem: str) -> None:
        linecache.checkcache(file)
        super().__init__(f"{file}, line {line}:\n    {linecache.getline(file, line).strip()}\n{problem}")


def is_users(module: str) -> bool:
    return module.startswith(own_code.PREFIX) or module.partition(".")[0] not in _LIBRARIES


@contextmanager
def pointing_at_the_line() -> Iterator[None]:
    """An error that did not pass through a user's code is left as it is."""
    try:
        yield
    except Mistake:
        raise
    except SyntaxError as error:
        raise Mistake(error.filename or "", error.lineno or 1, f"SyntaxError: {error.msg}") from None
    except (Exception, SystemExit) as error:
        if places := _users_lines(traceback.walk_tb(error.__traceback__)):
            raise Mistake(*places[-1], _problem(error)) from None
        raise


def at_the_running_line(problem: str) -> ModelError:
    places = _users_lines(traceback.walk_stack(sys._getframe()))
    return Mistake(*places[0], problem) if places else ModelError(problem)


def _users_lines(frames: Iterable[tuple[FrameType, int]]) -> list[tuple[str, int]]:
    return [(frame.f_code.co_filename, line) for frame, line in frames if is_users(frame.f_globals.get("__name__", ""))]


def _problem(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return str(error)
    fixes = (fix for words, fix in _FIXES.items() if words in str(error))
    if fix := next(fixes, None):
        return fix
    if isinstance(error, AttributeError) and error.name and str(error).endswith(f"no attribute {error.name!r}"):
        owner = getattr(error.obj, "__name__", type(error.obj).__name__)
        return str(unknown_name(error.name, f"an attribute of {owner}", dir(error.obj)))
    return f"{type(error).__name__}: {error}"

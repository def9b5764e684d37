"""Kernels as C functions.

Each takes the model's array of numbers `v`, and a `Work` that holds what follows from the parameters alone
(filled by `prepare`) and the last argument and result of each costly call.
"""

from collections.abc import Iterator, Mapping

from tirefmu.core.branches import Branch, Copy, Guard, Schedule, Statement
from tirefmu.core.graph import ARITHMETIC, CONDITIONS, Graph
from tirefmu.core.kernels import COSTLY_OPERATIONS, Kernel, Verdict
from tirefmu.core.tracing import Tracer

_PREAMBLE = """\
#include <math.h>
#include <string.h>

typedef struct {{ double arguments[2], result; }} Call;
typedef struct {{ double numbers[{numbers}]; int flags[{flags}]; Call calls[{calls}]; }} Work;

/* Arguments are compared as bits, so a remembered result is exactly what the call would give. */
#define DIFFERS(call, n, x) memcmp(&(call).arguments[n], &(double){{x}}, sizeof(double))
#define CALL1(call, f, a) (DIFFERS(call, 0, a) ? (call).arguments[0] = a, (call).result = f(a) : (call).result)
#define CALL2(call, f, a, b) (DIFFERS(call, 0, a) || DIFFERS(call, 1, b) \\
    ? (call).arguments[0] = a, (call).arguments[1] = b, (call).result = f(a, b) : (call).result)
"""
_SIGNATURE = "static int kernel_{name}(double *restrict v, Work *restrict work)"


def c_source(tracer: Tracer, kernels: Mapping[str, Kernel]) -> str:
    """A function `kernel_NAME` for each kernel, and `kernel_prepare`."""
    writer = _Writer(Graph(tracer.array, (variable.slot for variable in tracer.layout.parameters)))
    functions = [writer.function(name, kernel) for name, kernel in kernels.items()]
    prepare = writer.prepare()
    sizes = {"numbers": len(writer.numbers), "flags": len(writer.flags), "calls": len(set(writer.calls.values()))}
    return "\n".join([_PREAMBLE.format(**{name: max(size, 1) for name, size in sizes.items()}), prepare, *functions])


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.numbers: dict[int, int] = {}
        self.flags: dict[int, int] = {}
        self.calls: dict[int, int] = {}
        self._preparing = False

    def function(self, name: str, kernel: Kernel) -> str:
        pairs = [call for pair in kernel.recurring for call in pair]
        stores = kernel.updates | kernel.always
        applies, verdict, *nodes = self.graph.add([kernel.applies, kernel.verdict, *stores.values(), *pairs])
        values, paired = dict(zip(stores, nodes, strict=False)), nodes[len(stores) :]
        for first, second in zip(paired[::2], paired[1::2], strict=True):
            self.calls.setdefault(second, self._call(first))

        applies = self.graph.as_condition(applies)
        guard: Guard = frozenset() if kernel.applies is True else frozenset({(applies, True)})
        roots: dict[int, Guard] = dict.fromkeys([verdict, *values.values()], guard) | (
            {applies: frozenset()} if guard else {}
        )
        ending = [f"if (!{self._name(applies)}) return {Verdict.UNUSUAL:d};"] if guard else []
        # Every result is read before any is stored, as one may be a plain copy of a slot that changes.
        ending += [f"const int verdict = (int){self._name(verdict)};"]
        ending += [f"const double new{slot} = {self._name(node)};" for slot, node in values.items()]
        ending += [f"v[{slot}] = new{slot};" for slot in kernel.always]
        ending += ["if (verdict) return verdict;", *(f"v[{slot}] = new{slot};" for slot in kernel.updates)]
        return self._body(name, roots, ending)

    def prepare(self) -> str:
        """Call it last: it computes what the other functions turned out to need."""
        places = {node: self._name(node) for node in (*self.numbers, *self.flags)}
        self._preparing = True
        ending = [f"{place} = {self._name(node)};" for node, place in places.items()]
        ending += ["memset(work->calls, 0xFF, sizeof work->calls); /* NaN, from NaN */"]
        return self._body("prepare", dict.fromkeys(places, frozenset()), ending)

    def _body(self, name: str, roots: Mapping[int, Guard], ending: list[str]) -> str:
        schedule = Schedule(self.graph, roots, self._is_given)
        declarations = [f"{'int' if self.graph.is_condition(n) else 'double'} t{n};" for n in sorted(schedule.guards)]
        rows = [" ".join(declarations[i : i + 8]) for i in range(0, len(declarations), 8)]
        lines = [*rows, *self._lines(schedule.statements), *ending, "return 0;"]
        return "\n".join([_SIGNATURE.format(name=name) + " {", *(f"  {line}" for line in lines), "}\n"])

    def _lines(self, statements: list[Statement]) -> Iterator[str]:
        for statement in statements:
            match statement:
                case Branch(condition, then, otherwise):
                    yield f"if ({self._name(condition)}) {{"
                    yield from (f"  {line}" for line in self._lines(then))
                    if otherwise:
                        yield "} else {"
                        yield from (f"  {line}" for line in self._lines(otherwise))
                    yield "}"
                case Copy(node, source):
                    yield f"t{node} = {self._name(source)};"
                case int(node):
                    yield f"t{node} = {self._expression(node)};"

    def _expression(self, number: int) -> str:
        operation, operands, _ = self.graph.nodes[number]
        names = [self._name(operand) for operand in operands]
        if template := ARITHMETIC.get(operation) or CONDITIONS.get(operation):
            return template.format(*names)
        if operation in COSTLY_OPERATIONS.values() and not self._preparing:
            return f"CALL{len(names)}(work->calls[{self._call(number)}], {operation}, {', '.join(names)})"
        return f"{operation}({', '.join(names)})"

    def _call(self, node: int) -> int:
        return self.calls.setdefault(node, len(set(self.calls.values())))

    def _is_given(self, node: int) -> bool:
        return not self.graph.nodes[node].operands or (self.graph.fixed[node] and not self._preparing)

    def _name(self, node: int) -> str:
        if not self._is_given(node):
            return f"t{node}"
        if text := self.graph.nodes[node].text:
            return text
        array, places = ("flags", self.flags) if self.graph.is_condition(node) else ("numbers", self.numbers)
        return f"work->{array}[{places.setdefault(node, len(places))}]"

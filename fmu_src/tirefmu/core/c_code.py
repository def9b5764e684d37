"""Kernels as C functions.

Each takes the model's array of numbers `v`, and a `Work` that holds what follows from the parameters alone
(filled by `kernel_prepare`), the instruction set (set by the caller), the code that ran last, and the last argument
and result of each costly call.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import casadi

from tirefmu.core import c_syntax, wide_functions
from tirefmu.core.branches import Branch, Copy, Guard, Schedule, Statement
from tirefmu.core.graph import LANES, Graph
from tirefmu.core.kernel import COSTLY_OPERATIONS, Kernel, Use, Verdict
from tirefmu.core.lanes import in_lanes, widened
from tirefmu.core.layout import Layout
from tirefmu.core.tracing import Tracer

LONGEST_INLINED = 1000  # lines; more would only slow the compiler

_ARGUMENTS = "double *restrict v, Work *restrict work"


def c_source(tracer: Tracer, kernels: Mapping[str, Kernel]) -> str:
    """A function `kernel_NAME` for each kernel, and `kernel_prepare`."""
    writer = Writer(Graph(tracer.array, (variable.slot for variable in tracer.layout.parameters)))
    families = _like_slots(tracer.layout)
    return writer.source([_kernel(writer, f"kernel_{name}", kernel, families) for name, kernel in kernels.items()])


def _like_slots(layout: Layout) -> list[list[int]]:
    """The slots of one state in several parts, in groups that fill the lanes. Those of one index stay together."""
    families = defaultdict(list)
    for variable in layout.states:
        index = variable.name.partition("[")[2].partition("]")[0]
        families[variable.declaration].append((int(index or 0), variable.slot))
    ordered = ([slot for _, slot in sorted(members)] for members in families.values())
    return [slots[n : n + LANES] for slots in ordered for n in range(0, len(slots) - 1, LANES)]


def _kernel(writer: "Writer", name: str, kernel: Kernel, families: list[list[int]]) -> str:
    graph, stores = writer.graph, kernel.updates | kernel.always
    calls = [call for pair in kernel.recurring for call in pair]
    applies, verdict, *nodes = graph.add([kernel.applies, kernel.verdict, *stores.values(), *calls])
    values, paired = dict(zip(stores, nodes, strict=False)), nodes[len(stores) :]
    applies = graph.as_condition(applies)

    seeds = [tuple(values[slot] for slot in family) for family in families if values.keys() >= set(family)]
    seeds += [tuple(graph.node("load", text=f"v[{slot}]") for slot in family) for family in families]
    new = in_lanes(graph, [applies, verdict, *values.values()], seeds)
    for first, second in zip(paired[::2], paired[1::2], strict=True):
        if first in new and second in new:
            writer.share_memory(new[first], new[second])
    applies, verdict, values = new[applies], new[verdict], {slot: new[node] for slot, node in values.items()}

    guard: Guard = frozenset() if kernel.applies is True else frozenset({(applies, True)})
    roots = dict.fromkeys([verdict, *values.values()], guard) | dict.fromkeys([applies], frozenset[tuple[int, bool]]())
    lines = writer.statements(roots)
    # Every result is read before any is stored, as one may be a plain copy of a slot that changes.
    lines += [f"if (!{writer.name(applies)}) return {Verdict.UNUSUAL:d};"] if guard else []
    lines += [f"const int verdict = (int){writer.name(verdict)};"]
    lines += [f"const double new{slot} = {writer.name(node)};" for slot, node in values.items()]
    lines += [f"v[{slot}] = new{slot};" for slot in kernel.always]
    lines += ["if (verdict) return verdict;", *(f"v[{slot}] = new{slot};" for slot in kernel.updates), "return 0;"]
    if kernel.use >= Use.SOME_STEPS and any(graph.wide[node] for node in graph.needed_for(roots)):
        return dispatched(name, _ARGUMENTS, lines, with_avx512=kernel.use == Use.MOST_STEPS)
    manner = "UNOPTIMIZED " if kernel.use == Use.ONCE else "APART " * (len(lines) > LONGEST_INLINED)
    return function(f"{manner}static int {name}({_ARGUMENTS})", lines)


def function(signature: str, lines: Iterable[str]) -> str:
    return "\n".join([signature + " {", *(f"  {line}" for line in lines), "}\n"])


def dispatched(name: str, arguments: str, lines: Iterable[str], with_avx512: bool = True) -> str:
    """A function that is compiled for each instruction set, and runs the one in `work->instructions`."""
    names = ", ".join(argument.split()[-1].lstrip("*") for argument in arguments.split(","))
    parts, choice = [function(f"INLINE int {name}_body({arguments})", lines)], []
    for instructions in ("AVX512", "AVX2", "BASELINE")[0 if with_avx512 else 1 :]:
        copy = f"{name}_{instructions}"
        signature = f"WITH_{instructions} FETCHABLE({copy}) static int {copy}({arguments})"
        parts.append(function(signature, [f"return {name}_body({names});"]))
        condition = "" if instructions == "BASELINE" else f"if (work->instructions >= {instructions}) "
        choice.append(f"{condition}{{ FETCH({copy}, work->fetched); return {copy}({names}); }}")
    return "".join([*parts, function(f"static int {name}({arguments})", choice)])


class Writer:
    """Writes the nodes of one graph as statements, and keeps track of what they need in `Work`."""

    def __init__(self, graph: Graph, uses_work: bool = True) -> None:
        self.graph, self._uses_work = graph, uses_work
        self._prepared: dict[int, None] = {}
        self._memories: dict[int, int] = {}
        """For each costly call, the call whose memory it uses."""
        self._wide_functions: set[str] = set()

    def statements(self, roots: Mapping[int, Guard]) -> list[str]:
        schedule = Schedule(self.graph, roots, self._is_prepared)
        declarations = [f"{c_syntax.c_type(self.graph, node)} t{node};" for node in sorted(schedule.guards)]
        rows = [" ".join(declarations[n : n + 8]) for n in range(0, len(declarations), 8)]
        return [*rows, *self._lines(schedule.statements)]

    def name(self, node: int) -> str:
        if not self.graph.nodes[node].operands:
            return self.graph.nodes[node].text
        if self._is_prepared(node):
            self._prepared[node] = None
            return f"work->t{node}"
        return f"t{node}"

    def share_memory(self, first: int, second: int) -> None:
        first, second = (
            n.operands[0] if (n := self.graph.nodes[i]).operation == "lane" else i for i in (first, second)
        )
        if self.graph.wide[first] == self.graph.wide[second]:
            self._memories.setdefault(second, self._memories.setdefault(first, first))

    def source(self, functions: list[str]) -> str:
        """The whole file. Call it last: `kernel_prepare` computes what the functions turned out to need."""
        graph, preparer = self.graph, Writer(self.graph, uses_work=False)
        memories = sorted(set(self._memories.values()))
        members = [f"{c_syntax.c_type(graph, node)} t{node};" for node in self._prepared]
        members += [f"{c_syntax.c_type(graph, node)} last{node}[3];" for node in memories]
        lines = ["const int instructions = work->instructions;"]
        lines += preparer.statements(dict.fromkeys(self._prepared, frozenset()))
        lines += ["memset(work, 0xFF, sizeof *work); /* each costly call remembers NaN, from NaN */"]
        lines += [f"work->t{node} = {preparer.name(node)};" for node in self._prepared]
        lines += ["work->instructions = instructions;", "return 0;"]
        return "\n".join(
            [
                c_syntax.PREAMBLE,
                "\n  ".join(["typedef struct {", *members, "int instructions;", "const char *fetched;"])
                + "\n} Work;\n",
                *map(_wide_function, sorted(self._wide_functions | preparer._wide_functions)),
                function(f"APART static int kernel_prepare({_ARGUMENTS})", lines),
                *functions,
            ]
        )

    def _lines(self, statements: list[Statement]) -> Iterator[str]:
        for statement in statements:
            match statement:
                case Branch(condition, then, otherwise):
                    yield f"if ({self.name(condition)}) {{"
                    yield from (f"  {line}" for line in self._lines(then))
                    if otherwise:
                        yield "} else {"
                        yield from (f"  {line}" for line in self._lines(otherwise))
                    yield "}"
                case Copy(node, source):
                    yield f"t{node} = {self.name(source)};"
                case int(node):
                    yield f"t{node} = {self._expression(node)};"

    def _expression(self, node: int) -> str:
        operation, operands, _ = self.graph.nodes[node]
        names, is_wide = [self.name(operand) for operand in operands], self.graph.wide[node]
        if is_wide and operation in wide_functions.FUNCTIONS:
            self._wide_functions.add(operation)
            call = f"wide_{operation}({names[0]})"
        else:
            call = c_syntax.expression(self.graph, node, names)
        if operation not in COSTLY_OPERATIONS.values() or not self._uses_work:
            return call
        memory = f"work->last{self._memories.setdefault(node, node)}"
        return f"RECALL{len(names)}({'WIDE_' * is_wide}DIFFERS, {memory}, {call}, {', '.join(names)})"

    def _is_prepared(self, node: int) -> bool:
        return self._uses_work and self.graph.fixed[node]


def _wide_function(name: str) -> str:
    x = casadi.SX.sym("x")
    writer = Writer(Graph(x, ()), uses_work=False)
    (result,) = widened(writer.graph, writer.graph.add([wide_functions.FUNCTIONS[name](x)]))
    lines = ["const Wide v[] = {x};", *writer.statements({result: frozenset()}), f"return {writer.name(result)};"]
    return function(f"INLINE Wide wide_{name}(Wide x)", lines)

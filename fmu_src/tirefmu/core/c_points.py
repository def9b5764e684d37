"""Traced expressions as a C function that evaluates them at many points, eight at a time."""

from collections.abc import Sequence

from tirefmu.core.c_code import Writer, dispatched, function
from tirefmu.core.graph import Graph
from tirefmu.core.lanes import widened
from tirefmu.physics.maths import Value

_LOOP = """\
/* Rows of `in` and `out` hold one variable each. A point is repeated to fill the last lanes. */
for (long long n = 0; n < points; n += LANE_COUNT) {{
  Wide x[{inputs}], y[{outputs}];
  const int is_whole = n + LANE_COUNT <= points;
  for (int i = 0; i < {inputs}; i++)
    if (is_whole) memcpy(&x[i], &in[i * points + n], sizeof(Wide));
    else for (int k = 0; k < LANE_COUNT; k++) LANE(x[i], k) = in[i * points + (n + k < points ? n + k : n)];
  some_points(work, x, y);
  for (int i = 0; i < {outputs}; i++)
    if (is_whole) memcpy(&out[i * points + n], &y[i], sizeof(Wide));
    else memcpy(&out[i * points + n], &y[i], (points - n) * sizeof(double));
}}
return 0;"""

_ENTRY = """
__attribute__((visibility("default")))
#ifdef _WIN32
__declspec(dllexport)
#endif
void evaluate(double *v, long long points, const double *in, double *out) {
  static int instructions = -1; /* asking the processor takes longer than a few points do */
  if (instructions < 0) instructions = widest_instructions();
  Work work;
  work.instructions = instructions;
  kernel_prepare(v, &work);
  all_points(&work, points, in, out);
}
"""


def points_source(array: Value, input_slots: Sequence[int], outputs: Sequence[Value]) -> str:
    """`evaluate(v, points, in, out)`. Every slot of `array` but the inputs is taken from `v`."""
    graph = Graph(array, set(range(array.numel())) - set(input_slots))
    writer, results = Writer(graph), widened(graph, graph.add(outputs))
    lines = [f"Wide v[{max(input_slots) + 1}];", *(f"v[{slot}] = x[{i}];" for i, slot in enumerate(input_slots))]
    lines += writer.statements(dict.fromkeys(results, frozenset()))
    lines += [f"y[{i}] = {writer.name(result)};" for i, result in enumerate(results)]
    some_points = function("INLINE void some_points(Work *restrict work, const Wide *x, Wide *y)", lines)
    loop = _LOOP.format(inputs=len(input_slots), outputs=len(outputs)).splitlines()
    all_points = dispatched("all_points", "Work *work, long long points, const double *in, double *out", loop)
    return "#define EIGHT_LANES\n" + writer.source([some_points, all_points]) + _ENTRY

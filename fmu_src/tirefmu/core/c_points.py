"""Traced expressions as a C function that evaluates them at many points, four at a time."""

from collections.abc import Sequence

from tirefmu.core.c_code import Writer, function
from tirefmu.core.graph import Graph
from tirefmu.core.lanes import widened
from tirefmu.physics.maths import Value

_LOOP = """
/* Rows of `in` and `out` hold one variable each. The last point is repeated to fill the lanes. */
INLINE void all_points(Work *work, long long points, const double *in, double *out) {{
  for (long long n = 0; n < points; n += 4) {{
    Wide x[{inputs}], y[{outputs}];
    const int is_whole = n + 4 <= points;
    for (int i = 0; i < {inputs}; i++)
      if (is_whole) memcpy(&x[i], &in[i * points + n], sizeof(Wide));
      else for (int lane = 0; lane < 4; lane++) LANE(x[i], lane) = in[i * points + (n + lane < points ? n + lane : n)];
    four_points(work, x, y);
    for (int i = 0; i < {outputs}; i++)
      if (is_whole) memcpy(&out[i * points + n], &y[i], sizeof(Wide));
      else memcpy(&out[i * points + n], &y[i], (points - n) * sizeof(double));
  }}
}}

WITH_AVX2 static void all_points_avx2(Work *work, long long points, const double *in, double *out) {{
  all_points(work, points, in, out);
}}

__attribute__((visibility("default")))
#ifdef _WIN32
__declspec(dllexport)
#endif
void evaluate(double *v, long long points, const double *in, double *out) {{
  static int avx2 = -1; /* asking the processor takes longer than a few points do */
  if (avx2 < 0) avx2 = has_avx2();
  Work work;
  kernel_prepare(v, &work);
  if (avx2) all_points_avx2(&work, points, in, out);
  else all_points(&work, points, in, out);
}}
"""


def points_source(array: Value, input_slots: Sequence[int], outputs: Sequence[Value]) -> str:
    """`evaluate(v, points, in, out)`. Every slot of `array` but the inputs is taken from `v`."""
    graph = Graph(array, set(range(array.numel())) - set(input_slots))
    writer, results = Writer(graph), widened(graph, graph.add(outputs))
    lines = [f"Wide v[{max(input_slots) + 1}];", *(f"v[{slot}] = x[{i}];" for i, slot in enumerate(input_slots))]
    lines += writer.statements(dict.fromkeys(results, frozenset()))
    lines += [f"y[{i}] = {writer.name(result)};" for i, result in enumerate(results)]
    four_points = function("INLINE void four_points(Work *restrict work, const Wide *x, Wide *y)", lines)
    return writer.source([four_points]) + _LOOP.format(inputs=len(input_slots), outputs=len(outputs))

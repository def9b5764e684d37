"""An answer that owes nothing to tirefmu: the default body as a point mass, on wheels that do not slip."""

from scipy.integrate import solve_ivp

RADIUS = 0.3
DRAG = 0.5 * 101325 / (287.05 * 293.15) * 2.5 * 0.4


def point_mass(mass, turning_inertia, speed, phases):
    """Position and speed after each phase, which is a duration and a torque. A braked body stays where it stops."""
    mass += turning_inertia / RADIUS**2

    def rates(time, state, torque):
        return state[1], (torque / RADIUS - DRAG * state[1] ** 2) / mass

    def stops(time, state, torque):
        return state[1]

    stops.terminal, stops.direction = True, -1
    states = [(0.0, speed)]
    for duration, torque in phases:
        states.append(solve_ivp(rates, (0, duration), states[-1], args=(torque,), events=stops, rtol=1e-9).y[:, -1])
    return states[1:]

"""An answer that owes nothing to tirefmu: a body as a point mass, on wheels that do not slip."""

from scipy.integrate import solve_ivp

AIR_DENSITY = 101325 / (287.05 * 293.15)


def point_mass(mass, turning_inertia, speed, phases, radius=0.3, drag_area=2.5 * 0.4):
    """Position and speed after each phase, which is a duration and a torque. A braked body stays where it stops."""
    mass += turning_inertia / radius**2

    def rates(time, state, torque):
        return state[1], (torque / radius - AIR_DENSITY * drag_area / 2 * state[1] ** 2) / mass

    def stops(time, state, torque):
        return state[1]

    stops.terminal, stops.direction = True, -1
    states = [(0.0, speed)]
    for duration, torque in phases:
        states.append(solve_ivp(rates, (0, duration), states[-1], args=(torque,), events=stops, rtol=1e-9).y[:, -1])
    return states[1:]

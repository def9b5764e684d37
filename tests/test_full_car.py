"""FullCar.fmu against CommonRoad's multi-body model, closed forms, its own mirror image, and its energy."""

import inspect
from contextlib import ExitStack

import fmpy
import numpy as np
import pytest

import multibody
from tirefmu import ModelError, cosimulate
from tirefmu.export.native import targets_for, write_native_fmu
from tirefmu.files.parameters import Settings
from tirefmu.slaves.full_car import FullCar
from tirefmu.studies.fmu import Fmu

WHEELS = [f"{side}[{j}]" for j in (1, 2) for side in ("left", "right")]
BRAKED = {"brake_torque[1]": 6000, "brake_torque[2]": 6000}
G = 9.81


@pytest.fixture(scope="module")
def run(build_fmu):
    def run(vehicle, stop_time, inputs=None, step=0.01, **parameters):
        layers = [*np.atleast_1d(vehicle), parameters]
        return cosimulate(build_fmu("FullCar"), stop_time=stop_time, step=step, inputs=inputs, parameters=layers)

    return run


def ramp(start, end, height):
    return lambda t: height * np.clip((t - start) / (end - start), 0, 1)


def s_turn(sign=1):
    times = [0, 0.5, 1.5, 3.5, 4.5]
    return {
        "steering_wheel_angle": lambda t: sign * np.radians(np.interp(t, times, [0, 0, 135, -135, 0])),
        "axle_torque[2]": lambda t: 300 * (0.5 < t < 3),
        "brake_torque[1]": lambda t: 500 * (t >= 3),
    }


@pytest.mark.parametrize("degrees", ["0.5", "3.0"])
def test_against_commonroad(run, shared_data, degrees):
    theirs = np.genfromtxt(shared_data / "bmw_320i" / f"step_steer_{degrees}deg.csv", delimiter=",", names=True)
    steering = ramp(0.995, 1.195, 16 * np.radians(float(degrees)))
    ours = run("bmw_320i", 10, {"steering_wheel_angle": steering}, initial_velocity=20)
    for name, column, limit in (
        ("yaw_rate", "yaw_rate_radps", 0.05),
        ("lateral_acceleration", "ay_total_mps2", 0.05),
        ("roll", "roll_rad", 0.1),
    ):
        assert ours[name][200:] == pytest.approx(theirs[column][200:], rel=limit)
        assert np.linalg.norm(ours[name] - theirs[column]) < limit * np.linalg.norm(theirs[column])


@pytest.mark.parametrize(("speed", "degrees"), [(5, 8), (10, 6), (15, 2), (25, 1), (25, 2), (30, 0.3)])
def test_steady_turns_against_commonroad_at_other_speeds(run, speed, degrees):
    bmw, angle = multibody.bmw(), np.radians(degrees)
    states = multibody.coast(bmw, speed, lambda t: angle / 0.2 * (t < 0.2), np.arange(41) / 10)
    theirs = multibody.motion(bmw, states)
    ours = run("bmw_320i", 4, {"steering_wheel_angle": ramp(0, 0.2, 16 * angle)}, initial_velocity=speed)
    for name, limit in (("yaw_rate", 0.05), ("lateral_acceleration", 0.05), ("roll", 0.1)):
        assert ours[name][-1] == pytest.approx(getattr(theirs, name)[-1], rel=limit)


@pytest.mark.parametrize(("speed", "degrees"), [(5, 8), (10, 6), (20, 0.5), (20, 3), (30, 1.2), (40, 0.2), (40, 0.6)])
def test_the_whole_transient_against_commonroad_like_for_like(run, monkeypatch, speed, degrees):
    """As published, its slip angles take the body's lateral speed, so its tires do not feel the body roll."""
    source, changed = inspect.getsource(inspect.getmodule(multibody.vehicle_dynamics_mb)), {}
    exec(source.replace("((x[10] + p.a*x[5]", "((x[15]").replace("((x[10] - p.b*x[5]", "((x[20]"), changed)
    monkeypatch.setattr(multibody, "vehicle_dynamics_mb", changed["vehicle_dynamics_mb"])
    bmw, angle = multibody.bmw(), np.radians(degrees)
    multibody.balance(bmw)
    bmw.K_ras, bmw.K_rad = 100 * bmw.K_ras, 10 * bmw.K_rad  # our axles do not give way sideways
    states = multibody.coast(bmw, speed, lambda t: angle / 0.2 * (1 <= t < 1.2), np.arange(601) / 100, hmax=0.01)
    theirs = multibody.motion(bmw, states)
    steering = {"steering_wheel_angle": ramp(0.9995, 1.1995, 16 * angle)}
    ours = run("bmw_320i", 6, steering, step=0.001, initial_velocity=speed)
    for name, limit in (("yaw_rate", 0.02), ("lateral_acceleration", 0.05), ("roll", 0.09)):
        assert ours[name][::10] == pytest.approx(getattr(theirs, name), abs=limit * getattr(theirs, name).max())


def test_spinning_wheels_add_their_gyroscopic_moment(run):
    turn = {"steering_wheel_angle": 0.05}
    off, on = (run("bmw_320i", 4, turn, initial_velocity=20, gyroscopic_wheels=switch) for switch in (0, 1))
    assert on["roll"][-1] / off["roll"][-1] - 1 == pytest.approx(4 * 1.7 / 0.344 / (1093.3 * 0.5749), rel=0.03)


def test_endless_wheelspin_does_not_tip_the_car(run):
    result = run("road_car", 8, {"axle_torque[2]": 3000, "steering_wheel_angle": 8})
    assert result["wheel_speed_left[2]"][-1] > 2000 and abs(result["roll"]).max() < 0.1


def test_linear_yaw_gain_and_roll_gradient(run):
    front, rear, speed, steer = 12.0, 18.0, 25.0, 2e-4
    tires = {"tire[1].lateral_B": front, "tire[2].lateral_B": rear, "suspension.camber_gain": 0}
    result = run(["bmw_320i", tires], 5, {"steering_wheel_angle": 16 * steer}, initial_velocity=speed)
    understeer = (1 / front - 1 / rear) / (1.3507 * 1.0489 * G)
    assert result["yaw_rate"][-1] == pytest.approx(steer * speed / (2.5789128 + understeer * speed**2), rel=0.01)
    moment = 1093.2952 * 0.574869
    gradient = moment / (25361 + 18309 - moment * G)
    assert result["roll"][-1] / result["lateral_acceleration"][-1] == pytest.approx(gradient, rel=0.01)


def test_quarter_car_frequencies(run):
    sprung, unsprung, spring, tire = 310, 40, 25000, 200000
    corner = {"unsprung_mass": unsprung, "wheel_rate": spring, "wheel_damping": 0}
    bump = {f"road_height_{wheel}": lambda t: 0.003 * (t > 0) for wheel in WHEELS}
    result = run([{"suspension": corner, "VERTICAL_STIFFNESS": tire}], 10, bump, step=0.005)
    stiffness = np.array([[spring / sprung, -spring / sprung], [-spring / unsprung, (spring + tire) / unsprung]])
    travel = result["travel_left[1]"]
    spectrum, hertz = abs(np.fft.rfft(travel * np.hanning(len(travel)), 2**17)), np.fft.rfftfreq(2**17, 0.005)
    found = [hertz[np.argmax(spectrum * band)] for band in (hertz < 5, hertz > 5)]
    assert found == pytest.approx(np.sqrt(np.sort(np.linalg.eigvals(stiffness))) / (2 * np.pi), rel=0.002)


def test_undamped_wheel_hop_does_not_grow(run):
    bump = {f"road_height_{wheel}": lambda t: 0.002 * (t > 0) for wheel in WHEELS}
    load = run([{"suspension": {"wheel_damping": 0}}], 10, bump, step=0.01)["Fz_left[1]"]
    assert 0.5 * load[10:310].std() < load[-300:].std() < load[10:310].std()


@pytest.mark.parametrize("vehicle", ["road_car", "formula_student", "bmw_320i", "hatchback"])
def test_it_starts_settled(run, vehicle):
    level = run(vehicle, 0.1)
    assert all(abs(level[name]).max() < 1e-6 for name in ("z", "roll", "pitch", "travel_left[1]", "travel_right[2]"))
    heights = {f"road_height_{wheel}": 120 + rise for wheel, rise in zip(WHEELS, [0.01, 0, 0.02, 0], strict=True)}
    loaded = run(vehicle, 1, {"payload_mass": 80, "steering_wheel_angle": 1, **heights}, com_y=0.03)
    for wheel in WHEELS:
        assert np.ptp(loaded[f"travel_{wheel}"]) < 5e-5
    total = sum(loaded[f"Fz_axle[{j}]"][0] - level[f"Fz_axle[{j}]"][0] for j in (1, 2))
    assert total == pytest.approx(80 * G, abs=1)


def test_downforce_loads_its_axle(run):
    air = {"air_model": "density", "air_density": 1.2, "drag_coefficient": 0, "rolling_model": "none"}
    still, fast = (run("formula_student", 0.5, initial_velocity=speed, static_toe=[0, 0], **air) for speed in (0, 25))
    for j, area in ((1, 1.2), (2, 1.5)):
        assert fast[f"Fz_axle[{j}]"] - still[f"Fz_axle[{j}]"] == pytest.approx(0.6 * area * 25**2, rel=0.02)


def test_mirrored_inputs_give_mirrored_results(run):
    def drive(sign, side):
        uneven = {
            f"road_height_{side}[1]": ramp(2, 2.1, 0.03),
            f"road_friction_{side}[2]": 0.8,
            "bank_percent": 5 * sign,
        }
        return run("road_car", 5, s_turn(sign) | uneven, initial_velocity=12)

    left, right = drive(1, "left"), drive(-1, "right")
    assert left["roll"].max() > 0.02
    for name in ("y", "yaw", "roll", "lateral_acceleration", "steering_wheel_torque"):
        assert left[name] == pytest.approx(-right[name], abs=1e-6)
    for name in ("x", "z", "pitch", "travel_left[1]", "camber_left[2]", "Fz_left[1]"):
        assert left[name] == pytest.approx(right[name.replace("left", "right")], rel=1e-6, abs=1e-6)


def test_a_moved_tie_rod_steers_with_roll_as_theory_says(run):
    """Toe-in in bump turns the loaded outer wheel into the corner, by the bump steer times the travel."""
    raised = ["road_car", {"suspension[1].tie_rod_inner.z": -30}]
    gain = 0.010 / 0.38 / 0.135  # the rod's added slope, over the steering arm
    base, moved = (run(car, 4, {"steering_wheel_angle": 0.15}, initial_velocity=20) for car in ("road_car", raised))
    steer = [(r["steer_angle_left[1]"][-1] + r["steer_angle_right[1]"][-1]) / 2 for r in (base, moved)]
    travel = [(r["travel_right[1]"][-1] - r["travel_left[1]"][-1]) / 2 for r in (base, moved)]
    as_built = np.radians(-4.1)
    assert steer[1] - steer[0] == pytest.approx((as_built + gain) * travel[1] - as_built * travel[0], rel=0.05)
    assert moved["yaw_rate"][-1] / base["yaw_rate"][-1] == pytest.approx(steer[1] / steer[0], rel=0.01)
    base, moved = (run(car, 5, s_turn(), initial_velocity=10) for car in ("road_car", raised))
    assert moved["yaw"].max() > 1.02 * base["yaw"].max()


def test_the_steering_wheel_holds_the_lateral_force_on_its_trail(run):
    """With its mass at road level, the car neither rolls nor shifts its load."""
    plain = {"static_camber": [0, 0], "static_toe": [0, 0], "rolling_model": "none", "gyroscopic_wheels": 0}
    stiff = {"suspension.anti_roll_stiffness": 1e6}
    result = run(["road_car", stiff], 3, {"steering_wheel_angle": 0.05}, initial_velocity=25, com_z=-0.32, **plain)
    force = result["lateral_force_left[1]"][-1] + result["lateral_force_right[1]"][-1]
    trail = 0.012 + (0.32 - 0.125) * 70 / 685
    assert result["steering_wheel_torque"][-1] == pytest.approx(force * trail / 16.54, rel=0.02)


def test_the_rack_stops_at_full_lock(run):
    result = run("road_car", 0.01, {"steering_wheel_angle": 20})
    assert np.degrees(result["steer_angle_left[1]"][0]) == pytest.approx(34, abs=1)


def test_anti_dive_follows_the_path_of_the_contact_patch(run):
    """With its brakes outboard, a patch that moves forward as it rises takes braking force off the spring."""
    braking = {"brake_torque[1]": ramp(0, 0.5, 1500)}
    plain, anti = (
        run(["bmw_320i", {"suspension[1].caster_1_0": c}], 3, braking, initial_velocity=30) for c in (0, 0.3)
    )
    relief = -anti["force_left[1]"][-1] * 0.344 * 0.3
    assert plain["travel_left[1]"][-1] - anti["travel_left[1]"][-1] == pytest.approx(relief / 24453, rel=0.05)


@pytest.mark.parametrize("heading", [0, 50, 90, 180, 235])
@pytest.mark.parametrize(("vehicle", "step"), [("road_car", 0.01), ("formula_student", 0.1)])
def test_it_parks_on_20_percent(run, vehicle, step, heading):
    hill = {"slope_percent": 20 * np.cos(np.radians(heading)), "bank_percent": -20 * np.sin(np.radians(heading))}
    result = run(vehicle, 10, BRAKED | hill, step=step)
    late = result["time"] >= 6
    assert np.hypot(result["x"], result["y"]).max() < 0.05
    assert max(np.ptp(result[name][late]) for name in ("x", "y", "yaw")) < 1e-4


@pytest.mark.parametrize("vehicle", ["road_car", "bmw_320i"])
def test_a_stopped_car_does_not_tremble(run, vehicle):
    result = run(vehicle, 20, BRAKED | {"steering_wheel_angle": 1}, initial_velocity=5)
    assert max(abs(result[name][-300:]).max() for name in ("velocity", "lateral_velocity", "yaw_rate")) < 1e-6


def test_it_reverses_round_the_circle_of_its_wheels(run):
    result = run("bmw_320i", 6, {"steering_wheel_angle": 1.6, "axle_torque[2]": lambda t: -300 * (t < 3)})
    assert result["velocity"][-1] < -2
    assert result["yaw_rate"][-1] == pytest.approx(result["velocity"][-1] * np.tan(0.1) / 2.5789, rel=0.01)


def energy_along(fmu, parameters, inputs, stop_time, step=0.01):
    """Of the BMW or a changed one, whose wheels slide straight up: from the states, point mass by point mass."""
    settings = Settings()
    settings.add_vehicle("bmw_320i")
    settings.add({"suspension.camber_gain": 0} | parameters)
    with ExitStack() as cleanup:
        opened = Fmu(fmu, cleanup)
        value = settings.start_values(opened.names("parameter"))
        car = opened.instantiate("car", value)
        car.exit_initialization()
        names = [*opened.names("output"), "rolling", "pitching", *(f"suspension_{w}.travel_rate" for w in WHEELS)]
        read, rows = car.reader(names), []
        for time in np.arange(0, stop_time, step):
            car.set(inputs(time))
            car.step(time, step)
            rows.append(read())
    r = dict(zip(names, np.array(rows).T, strict=True))
    roll, pitch = r["roll"], r["pitch"]
    up = np.stack([-np.sin(pitch), np.sin(roll) * np.cos(pitch), np.cos(roll) * np.cos(pitch)], 1)
    left = np.stack([0 * roll, np.cos(roll), -np.sin(roll)], 1)
    omega = np.outer(r["rolling"], [1, 0, 0]) + r["pitching"][:, None] * left + r["yaw_rate"][:, None] * up
    velocity = sum(
        r[name][:, None] * axis
        for name, axis in (("velocity", np.cross(left, up)), ("lateral_velocity", left), ("vertical_velocity", up))
    )

    unsprung, mass = 31.896091, 1093.2952
    hubs = [
        np.array([value[f"axle_x[{j}]"], s * value[f"track[{j}]"] / 2, -value["com_z"]])
        for j in (1, 2)
        for s in (1, -1)
    ]
    sprung = mass - 4 * unsprung
    centre = -unsprung * sum(hubs) / sprung
    own_yaw = 1791.5995 - unsprung * sum(hub[:2] @ hub[:2] for hub in hubs) - sprung * centre[0] ** 2
    energy = omega**2 @ [207.26525, 1565.8179, own_yaw] / 2 + mass * G * r["z"]
    energy += sprung / 2 * ((velocity + np.cross(omega, centre)) ** 2).sum(1)
    for n, (wheel, hub) in enumerate(zip(WHEELS, hubs, strict=True)):
        travel, rate = r[f"travel_{wheel}"], r[f"suspension_{wheel}.travel_rate"]
        spring, bar = (value[f"suspension[{n // 2 + 1}].{name}"] for name in ("wheel_rate", "anti_roll_stiffness"))
        load = mass * G / 2 * abs(hubs[3 - n][0]) / 2.5789128
        energy += unsprung / 2 * ((velocity + np.cross(omega, hub) + np.outer(rate, [0, 0, 1])) ** 2).sum(1)
        energy += load * travel + spring / 2 * travel**2
        energy += bar / 4 * ((travel - r[f"travel_{WHEELS[n ^ 1]}"]) / (2 * hub[1])) ** 2
        energy += r[f"Fz_{wheel}"] ** 2 / (2 * 158294) + 1.7 / 2 * r[f"wheel_speed_{wheel}"] ** 2
    return energy, r


def test_without_dampers_or_friction_it_keeps_its_energy_as_wheels_leave_the_road(build_fmu):
    def ice_with_a_step(t):
        return {f"road_friction_{wheel}": 0 for wheel in WHEELS} | {"road_height_left[1]": 0.06}

    parameters = {"suspension.wheel_damping": 0, "initial_yaw_rate": 1, "initial_velocity": 5, "gyroscopic_wheels": 1}
    energy, result = energy_along(build_fmu("FullCar"), parameters, ice_with_a_step, 2, step=0.001)
    assert (result["Fz_left[1]"] == 0).any()
    assert np.ptp(energy) < 0.01 * 158294 / 2 * 0.06**2


def test_it_spins_through_a_whole_turn_and_gains_no_energy(build_fmu):
    def handbrake_turn(t):
        wet = {f"road_friction_{wheel}": 0.4 for wheel in WHEELS}
        return wet | {"steering_wheel_angle": 3.0, "brake_torque[2]": 4000}

    energy, result = energy_along(
        build_fmu("FullCar"), {"initial_velocity": 35, "initial_yaw_rate": 3}, handbrake_turn, 15
    )
    assert result["yaw"].max() > 2 * np.pi and result["velocity"].min() < -5
    # At rest the treads and tires are springs, which give back what they took in the last metres.
    sliding = np.flatnonzero(np.hypot(result["velocity"], result["lateral_velocity"]) > 1.5)[-1]
    assert np.diff(energy[:sliding]).max() < 0 and energy[sliding:].max() == energy[sliding]
    assert energy[-1] < 0.01 * energy[0]


def test_it_lifts_a_wheel_in_a_turn_and_gains_no_energy(build_fmu):
    turn, stiff_bar = ramp(0, 1, 0.9), {"initial_velocity": 20, "suspension[1].anti_roll_stiffness": 40000}
    energy, result = energy_along(build_fmu("FullCar"), stiff_bar, lambda t: {"steering_wheel_angle": turn(t)}, 5)
    assert (result["Fz_left[1]"] == 0).sum() > 10
    assert np.diff(energy).max() < 0


@pytest.mark.parametrize("step", [0.01, 2])
def test_a_rollover_stops_the_run(run, step):
    with pytest.raises(ModelError, match="the vehicle rolls over"):
        run("bmw_320i", 10, {"steering_wheel_angle": 2.5}, step=step, initial_velocity=25, com_z=0.8)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"mass": 150}, "unsprung_mass"), ({"yaw_inertia": 100}, "that of the whole car")],
)
def test_refusals(run, parameters, message):
    with pytest.raises(ModelError, match=message):
        run([parameters], 0.1)


def test_long_steps_give_what_short_ones_do(run):
    inputs = {"steering_wheel_angle": 0.6, "axle_torque[2]": 400}
    short, long = (run("road_car", 3, inputs, step=step, initial_velocity=20) for step in (0.001, 0.25))
    for name in ("yaw_rate", "roll", "y", "travel_left[2]"):
        assert long[name] == pytest.approx(short[name][::250], abs=1e-3 * np.ptp(short[name]))


@pytest.mark.slow
def test_both_runtimes_agree(build_fmu):
    scenario = {"stop_time": 2, "inputs": s_turn(), "parameters": ["road_car", {"initial_velocity": 12}]}
    native, python = (cosimulate(build_fmu("FullCar", runtime), **scenario) for runtime in ("native", "python"))
    for name, values in native.items():
        assert python[name] == pytest.approx(values, abs=1e-9 * np.ptp(values) + 1e-12)


@pytest.mark.slow
def test_model_exchange_agrees_with_co_simulation(build_fmu):
    start = {"initial_velocity": 20, "steering_wheel_angle": 0.5, "road_height_left[1]": 0.02}
    options = {"stop_time": 2, "output_interval": 0.1, "start_values": start, "output": ["roll", "yaw_rate"]}
    exchanged, stepped = (
        fmpy.simulate_fmu(build_fmu("FullCar"), fmi_type=kind, **options) for kind in ("ModelExchange", "CoSimulation")
    )
    for name in options["output"]:
        assert exchanged[name] == pytest.approx(stepped[name], abs=1e-3 * float(np.ptp(stepped[name])))


@pytest.mark.slow
def test_it_runs_straight_on_an_asymmetric_tire(shared_data, tmp_path):
    settings = Settings()
    settings.add_vehicle("road_car")
    settings.add_tire(shared_data / "tir" / "mfeval_mf61.tir")
    fmu = write_native_fmu(settings.configure(FullCar), tmp_path / "FullCar.fmu", targets_for("host"))
    result = cosimulate(fmu, stop_time=5, parameters={"initial_velocity": 25})
    assert abs(result["lateral_force_left[1]"][-1]) > 10
    assert abs(result["y"]).max() < 1e-9
    parked = cosimulate(fmu, stop_time=8, inputs=BRAKED | {"slope_percent": 14, "bank_percent": 14})
    assert max(np.ptp(parked[name][600:]) for name in ("x", "y")) < 1e-4

"""Driver, alone in both runtimes and fused with a car."""

from contextlib import ExitStack

import fmpy
import numpy as np
import pytest
from fmpy.validation import validate_fmu

from snippets import run_page
from tirefmu import Driver, FullCar, HandlingCar, cosimulate, with_driver
from tirefmu.export.python import write_python_fmu
from tirefmu.files.parameters import Settings
from tirefmu.studies.driven_car import drive, rates, study_fmu
from tirefmu.studies.fmu import Fmu
from tirefmu.studies.paths import PathThrough
from tirefmu.studies.straight_run import MeteredCar as DrivenCar  # the cycles' tests compile it anyway

KMH = 1 / 3.6


@pytest.fixture(scope="session")
def driver_fmus(tmp_path_factory):
    return {
        "native": study_fmu(Driver),
        "python": write_python_fmu(Driver, tmp_path_factory.mktemp("d") / "Driver.fmu"),
    }


@pytest.fixture
def driver(driver_fmus, runtime):
    """driver(**start_values) gives a function that sets inputs, takes a step of 10 ms and returns the outputs."""
    with ExitStack() as cleanup:

        def start(**values):
            instance = Fmu(driver_fmus[runtime], cleanup).instantiate("driver", values)
            instance.exit_initialization()
            names = instance.fmu.names("output")
            read, clock = instance.reader(names), iter(np.arange(10**5) * 0.01)

            def step(**inputs):
                instance.set(inputs)
                instance.step(next(clock), 0.01)
                return dict(zip(names, read(), strict=True))

            return step

        yield start


def follow(times, speeds, **inputs):
    times, speeds = np.asarray(times, dtype=float), np.asarray(speeds, dtype=float)
    settings = Settings()
    settings.add_vehicle("hatchback")
    targets = {"target_speed": speeds, "target_acceleration": rates(times, speeds)}
    return drive(DrivenCar, settings, times, targets | inputs)


def test_it_is_valid(driver_fmus, runtime):
    assert validate_fmu(str(driver_fmus[runtime])) == []


def test_open_loop_commands_pass_through_the_limits(driver):
    step = driver(follow_speed=0, max_drive_torque=2000, max_power=60e3, max_brake_torque=5000, regen_fraction=0.25)
    slow = step(throttle_command=0.5, steering_command=0.3, velocity=3)
    assert (slow["throttle"], slow["drive_torque_demand"], slow["steering_wheel_angle"]) == (0.5, 1000, 0.3)
    assert step(velocity=30)["drive_torque_demand"] == pytest.approx(0.5 * 60e3 / (30 / 0.3))
    assert step(throttle_command=-1, velocity=-1)["drive_torque_demand"] == -2000
    braking = step(throttle_command=0, brake_command=0.2, velocity=10)
    assert (braking["brake"], braking["torque_demand"]) == (0.2, -1000)
    assert (braking["drive_torque_demand"], braking["brake_torque_demand"]) == (-250, 750)
    assert step(velocity=0)["brake_torque_demand"] == 1000
    assert step(brake_command=0, torque_command=-500, velocity=10)["brake"] == 0.1


def test_torques_are_shared_by_ratio_or_by_load(driver):
    step = driver(follow_speed=0, **{"drive_share[2]": 1, "Fz_axle[1]": 9000, "Fz_axle[2]": 3000})
    driving, braking = step(torque_command=800), step(torque_command=-800)
    assert (driving["axle_torque[1]"], driving["axle_torque[2]"]) == (0, 800)
    assert (braking["brake_torque[1]"], braking["brake_torque[2]"]) == pytest.approx((600, 200), rel=1e-3)


def test_it_drives_a_car_in_another_fmu(driver, build_fmu):
    step = driver(slope_percent=10)

    def controller(time, car):
        moving = 1 <= time < 11
        targets = {
            "target_speed": moving * (10 - 2 * abs(time - 6)),
            "target_acceleration": moving * 2 * np.sign(6 - time),
        }
        outputs = step(velocity=car["velocity"], **targets)
        return {name: value for name, value in outputs.items() if name.endswith("]")}

    run = cosimulate(build_fmu("Car"), stop_time=14, inputs={"slope_percent": 10}, controller=controller)
    assert run["velocity"] == pytest.approx(np.maximum(10 - 2 * abs(run["time"] - 6), 0), abs=0.5 * KMH)
    assert run["position"][-1] == pytest.approx(50, rel=2e-3)


def single_track(step, speed, seconds, controller, y=0.0):
    """An understeering car on linear tires, as its own small program. Returns rows of x, y and the steering."""
    m, inertia, a, b, front, rear, h = 1400, 2400, 1.3, 1.7, 80e3, 90e3, 5e-4
    x = yaw = vy = r = 0.0
    out, rows = {"preview_distance": 0.0}, []
    for k in range(round(seconds / 0.01)):
        path = controller(k * 0.01, {"x": x, "y": y} | out)
        out = step(velocity=speed, lateral_velocity=vy, x=x, y=y, yaw=yaw, yaw_rate=r, **path)
        for _ in range(20):
            Ff = front * (speed * out["steering_wheel_angle"] / 15 - vy - a * r) / abs(speed)
            Fr = rear * (b * r - vy) / abs(speed)
            vy, r = vy + h * ((Ff + Fr) / m - speed * r), r + h * (a * Ff - b * Fr) / inertia
            cos, sin = np.cos(yaw), np.sin(yaw)
            x, y, yaw = x + h * (speed * cos - vy * sin), y + h * (speed * sin + vy * cos), yaw + h * r
        rows.append((x, y, out["steering_wheel_angle"]))
    return np.array(rows).T


@pytest.mark.parametrize(("speed", "radius"), [(20, 100), (40, -500), (4, 20), (-4, 20)])
def test_it_holds_a_circle_with_the_textbook_steering(driver, speed, radius):
    x, y, steering = single_track(driver(follow_path=1, path_curvature=1 / radius), speed, 20, lambda *_: {})
    understeer = 1400 * (1.7 / 80e3 - 1.3 / 90e3) / 3
    assert np.hypot(x[-1], y[-1] - radius) == pytest.approx(abs(radius), abs=0.02)
    assert steering[-1] == pytest.approx(15 * (3 + understeer * speed * abs(speed)) / radius, rel=0.02)


def test_preview_tightens_a_lane_change(driver):
    along = np.arange(200.0)

    def lane(x):
        return 1.75 * (1 + np.tanh((x - 60) / 12))

    def worst(**parameters):
        x, y, _ = single_track(driver(**parameters), 20, 8, PathThrough(along, lane(along)))
        return abs(y - lane(x)).max()

    assert worst() < min(0.2, worst(preview_time=0) / 2)


def test_it_finds_a_path_from_far_off(driver):
    _, y, _ = single_track(driver(follow_path=1), 10, 25, lambda *_: {}, y=50.0)
    assert abs(y[-1]) < 0.05
    assert y.min() > -3


@pytest.mark.parametrize("slope", [0, 20, -20])
@pytest.mark.parametrize("drive_mode", [1, 2])
def test_fused_it_holds_starts_reverses_and_holds_again(slope, drive_mode):
    times = np.arange(61.0)
    speeds = np.interp(times, [0, 5, 15, 20, 30.5, 35, 40, 45], [0, 0, 10, 10, 0, -4.5, -4.5, 0])
    run = follow(times, speeds, slope_percent=slope, **{f"tire[{j}].drive": drive_mode for j in (1, 2)})
    assert run["velocity"] == pytest.approx(speeds, abs=0.5 * KMH)
    assert abs(run["position"][5]) < 0.01
    assert run["position"][-1] == pytest.approx(run["position"][48], abs=1e-5)
    assert run["position"][-1] == pytest.approx(np.trapezoid(speeds, times), abs=0.1)


def test_the_step_does_not_change_the_result():
    def final(step):
        times = np.arange(0, 20 + step / 2, step)
        return follow(times, np.interp(times, [0, 10, 20], [0, 25, 5]))["position"][-1]

    assert final(10) == pytest.approx(final(0.01), abs=2e-3)


def test_a_car_that_could_not_keep_up_does_not_overshoot():
    run = follow(np.arange(0, 40, 0.1), np.full(400, 30), max_power=50e3, max_drive_torque=1500)
    assert run["velocity"][100] < 27
    assert run["velocity"].max() == pytest.approx(30, abs=0.5 * KMH)


def test_slip_limit_keeps_the_wheels_near_their_peak_on_snow():
    snow = {f"road_friction_{side}[{j}]": 0.3 for side in ("left", "right") for j in (1, 2)}
    times, all_wheels = np.arange(0, 20, 0.1), {"drive_share[1]": 0}
    free, held = (follow(times, 30.0 * (times < 5), slip_limit=limit, **snow, **all_wheels) for limit in (0, 0.1))
    assert free["slip_left[1]"].max() > 1
    assert free["slip_left[1]"].min() < -0.9
    assert abs(held["slip_left[1]"]).max() < 1.2 * 0.03
    assert held["velocity"][40] == pytest.approx(4 * 9.81 * (0.3 * 1.1 - 0.01), rel=0.03)


@pytest.mark.slow
def test_fused_the_runtimes_agree(tmp_path):
    python = write_python_fmu(DrivenCar, tmp_path / "DrivenCar.fmu")
    inputs = {"target_speed": lambda t: 2 * t, "target_acceleration": 2}
    runs = [cosimulate(fmu, stop_time=3, step=0.5, inputs=inputs) for fmu in (study_fmu(DrivenCar), python)]
    assert runs[0]["velocity"][-1] == pytest.approx(6, abs=0.05)
    assert runs[1]["velocity"] == pytest.approx(runs[0]["velocity"], abs=1e-8)


def test_fused_in_model_exchange_the_target_is_just_its_input():
    ramp = np.array(
        [(0, 0, 2), (5, 10, 2)], dtype=[(name, float) for name in ("time", "target_speed", "target_acceleration")]
    )
    run = fmpy.simulate_fmu(
        study_fmu(DrivenCar), fmi_type="ModelExchange", stop_time=5, input=ramp, output=["velocity"]
    )
    assert run["velocity"] == pytest.approx(2 * run["time"], abs=0.5 * KMH)


def test_values_share_a_compiled_fmu_and_structures_do_not():
    heavy = Settings()
    heavy.add({"mass": 2000, "rolling_model": "constant"})
    assert study_fmu(heavy.configure(DrivenCar)) == study_fmu(Settings().configure(DrivenCar))
    assert study_fmu(Driver.configured(axles=3)) != study_fmu(Driver)


@pytest.mark.slow
@pytest.mark.parametrize("car", [HandlingCar, FullCar])
def test_fused_with_a_car_that_turns(car):
    model, settings = with_driver(car), Settings()
    settings.add_vehicle("bmw_320i")
    times, cruising = np.arange(0, 8, 0.02), {"target_speed": 22, "initial_velocity": 22}

    along = np.arange(250.0)
    lane = 1.75 * (np.tanh((along - 50) / 12) - np.tanh((along - 110) / 12))
    run = drive(model, settings, times, cruising, controller=PathThrough(along, lane))
    assert abs(run["lateral_acceleration"]).max() > 3.5
    assert run["y"] == pytest.approx(np.interp(run["x"], along, lane), abs=0.2)
    assert run["velocity"] == pytest.approx(22, abs=0.5 * KMH)

    for speed in (20, -4):
        circle = {"target_speed": speed, "initial_velocity": speed, "follow_path": 1, "path_curvature": 1 / 60}
        run = drive(model, settings, np.array([0.0, 30.0]), circle)
        assert np.hypot(run["x"][-1], run["y"][-1] - 60) == pytest.approx(60, abs=0.02)

    run = drive(model, settings, np.array([0.0, 2.0]), cruising | {"steering_command_rate": 0.1})
    assert run["steering_wheel_angle"] == pytest.approx([0, 0.2])
    assert run["yaw_rate"][-1] > 0.05


@pytest.mark.slow
def test_the_page(tmp_path):
    assert "20.0 m/s" in run_page("docs/driver.md", tmp_path).printed

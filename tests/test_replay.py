"""The report's 3D replay, in headless Chromium with the network off."""

import io
import shutil

import matplotlib.image
import numpy as np
import pytest

from tirefmu import run_manoeuvre

pytestmark = pytest.mark.slow

TIRE, SPOKE, GRIP, LOAD = 7, 9, 10, 11  # places among the colours of replay.js


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--enable-unsafe-swiftshader"]  # WebGL with no graphics card
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def opened(browser, tmp_path):
    """opened(result) gives its page. It must raise no error, and ask for nothing but itself."""
    context, problems = browser.new_context(offline=True, viewport={"width": 800, "height": 900}), []
    context.set_default_timeout(120_000)

    def open_report(result):
        address = result.write(tmp_path)[-1].as_uri()
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda asked: asked.url.startswith((address, "data:")) or problems.append(asked.url))
        page.goto(address)
        page.wait_for_selector("#replay-view canvas")
        return page

    yield open_report
    context.close()
    assert not problems


def scrub(page, time):
    page.eval_on_selector("#replay-time", "(s, t) => { s.value = t; s.dispatchEvent(new Event('input')) }", time)


def drawn(page, colour):
    """The corners of that colour, from the centre of mass: a row for each wheel, or arrow."""
    mesh = page.eval_on_selector("#replay-view", "view => view.data[0]")
    faces = np.floor(mesh["intensity"]) == colour
    corners = np.unique([np.array(mesh[index])[faces] for index in "ijk"])
    return np.column_stack([mesh[axis] for axis in "xyz"])[corners].reshape(4, -1, 3)


def picture(page):
    return matplotlib.image.imread(io.BytesIO(page.locator("#replay-view").screenshot()))[..., :3]


def test_the_scene_is_the_run_s_at_the_time_scrubbed_to(opened):
    result = run_manoeuvre("s-turn", "hatchback")
    page, table = opened(result), result.table.set_index(result.table["time"].round(2))
    wheels, now = list(result.car.wheels), table.loc[4.5]
    scrub(page, 4.5)
    assert page.inner_text("#replay-readout").startswith(f"4.50 s · {3.6 * now['velocity']:.1f} km/h")

    tires = drawn(page, TIRE)
    hubs = tires.mean(axis=1)
    assert hubs[:, :2] == pytest.approx(np.array([[1.05, 0.77], [1.05, -0.77], [-1.58, 0.77], [-1.58, -0.77]]))
    for wheel, points in zip(wheels, tires - hubs[:, None], strict=True):
        axle = np.linalg.svd(points, full_matrices=False)[2][-1]
        assert np.arctan(-axle[0] / axle[1]) == pytest.approx(now[f"steer_angle_{wheel}"], abs=1e-3)

    # An arrow's first six faces stand on its foot, and its last face has shrunk to its tip.
    feet = drawn(page, LOAD)[:, 24:30].mean(axis=1)
    arrows = drawn(page, GRIP)[:, -1] + drawn(page, LOAD)[:, -1] - 2 * feet
    along = [
        (now[f"force_{w}"] + 1j * now[f"lateral_force_{w}"]) * np.exp(1j * now[f"steer_angle_{w}"]) for w in wheels
    ]
    forces = np.column_stack([np.real(along), np.imag(along), [now[f"Fz_{wheel}"] for wheel in wheels]])
    assert arrows * forces[0, 2] / arrows[0, 2] == pytest.approx(forces, abs=3.0)

    before = (drawn(page, SPOKE).mean(axis=1) - hubs)[2]
    scrub(page, 4.52)
    after = (drawn(page, SPOKE).mean(axis=1) - hubs)[2]
    turned = np.angle((after[2] + 1j * after[0]) / (before[2] + 1j * before[0]))  # the top goes forward
    assert turned == pytest.approx(0.02 * table.loc[4.51, "wheel_speed_left[2]"], rel=0.01)


def test_it_is_painted_and_plays_and_keeps_the_camera_that_the_user_chose(opened):
    page = opened(run_manoeuvre("double-lane-change", "hatchback"))
    scrub(page, 3.6)
    first = picture(page)
    red, green, blue = np.moveaxis(first, 2, 0)
    assert np.sum(first.max(axis=2) < 0.25) > 500, "tires"
    assert np.sum((green > 0.4) & (red < 0.2) & (blue < 0.4)) > 100, "arrows of load"
    assert np.sum((red > 0.7) & (green > 0.6) & (blue < 0.4)) > 100, "the target"

    box, eye = page.locator("#replay-view").bounding_box(), "view => view._fullLayout.scene._scene.getCamera().eye"
    start = page.eval_on_selector("#replay-view", eye)
    page.mouse.move(box["x"] + 200, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 200, steps=4)
    page.mouse.up()
    page.click("#replay-play")
    page.wait_for_function("document.getElementById('replay-time').valueAsNumber > 4")
    assert abs(page.eval_on_selector("#replay-view", eye)["y"] - start["y"]) > 0.2
    page.wait_for_function("document.getElementById('replay-play').textContent == 'Play'")
    assert page.input_value("#replay-time") == page.get_attribute("#replay-time", "max").removesuffix(".0")
    assert np.abs(picture(page) - first).mean() > 0.005


def test_full_car_s_wheels_stand_on_a_rough_road(opened):
    result = run_manoeuvre("rough-road", "bmw_320i", length=40, road_class="b")
    page, now = opened(result), result.table.iloc[500]
    scrub(page, now["time"])
    heights = drawn(page, TIRE).mean(axis=1)[:, 2] + 0.344 + result.car.laden.z
    static = result.table.iloc[0]
    for wheel, height in zip(result.car.wheels, heights, strict=True):
        squashed = (now[f"Fz_{wheel}"] - static[f"Fz_{wheel}"]) / 158294
        assert height == pytest.approx(0.344 + now[f"road_height_{wheel}"] - squashed, abs=1e-3)


def test_a_run_that_stopped_can_be_replayed_to_its_end(opened):
    result = run_manoeuvre("step-steer", ["bmw_320i", {"com_z": 0.6}], steer="120 deg")
    page = opened(result)
    scrub(page, 100)
    assert "rolls over" in page.inner_text("body")
    left, right = drawn(page, TIRE).mean(axis=1)[:2, 2]
    assert left - right > 1.0

// Draws the scene of replay.py as Plotly meshes, made anew for each frame. The world moves past the camera.
(() => {
  const element = (name) => document.getElementById(`replay-${name}`);
  const scene = JSON.parse(element("scene").textContent);
  const { body, wheels } = scene;
  const { sin, cos, PI, min, max, abs, hypot, floor } = Math;

  const COLOURS = {
    road: "#8b9097", roadSquare: "#969ba2", ice: "#c3dcec", iceSquare: "#d3e7f3", relief: "#6b5d4f",
    paint: "#ffffff", glass: "#1f3f63", tire: "#23262a", rim: "#c5c9ce", spoke: "#f08c00",
    grip: "#e0182d", load: "#0f9d48", path: "#1560d4", target: "#ffd43b", cone: "#ff6b00", uneven: "#c2a26b",
  };
  const NAMES = Object.keys(COLOURS);
  const CAMERAS = { behind: [-1.5, 0.85, 0.75], side: [0, 1.8, 0.3], front: [1.5, 0.8, 0.55], above: [-0.2, 0, 3.2] };

  const front = max(...wheels.map((w) => w.x)), rear = min(...wheels.map((w) => w.x));
  const { radius } = wheels[0];
  const size = front - rear + 4 * radius; // about the vehicle's length
  const reach = 2 * Math.ceil(4 * size); // how far the ground is drawn
  const frames = body.x.length;

  // Vectors

  const add = (a, b, factor = 1) => a.map((value, axis) => value + factor * b[axis]);
  const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
  const unit = (a) => a.map((value) => value / hypot(...a));
  const aboutX = ([x, y, z], angle) => [x, y * cos(angle) - z * sin(angle), y * sin(angle) + z * cos(angle)];
  const aboutY = ([x, y, z], angle) => [x * cos(angle) + z * sin(angle), y, z * cos(angle) - x * sin(angle)];
  const aboutZ = ([x, y, z], angle) => [x * cos(angle) - y * sin(angle), x * sin(angle) + y * cos(angle), z];
  const range = (count) => Array.from({ length: count }, (_, k) => k);
  const circle = (count, point) => range(count).map((k) => point(cos(2 * PI * k / count), sin(2 * PI * k / count)));

  // The run at one frame, which may lie between two

  function at(signals, frame) {
    const k = min(floor(frame), frames - 2), share = frame - k;
    const value = (signal) => (Array.isArray(signal) ? signal[k] + share * (signal[k + 1] - signal[k]) : signal);
    return Object.fromEntries(Object.entries(signals).map(([name, signal]) => [name, value(signal)]));
  }

  function onBody(pose, point) {
    const turned = aboutZ(aboutY(aboutX(point, pose.roll), pose.pitch), pose.yaw);
    return add(turned, [pose.x, pose.y, scene.height + pose.z]);
  }

  const hubOf = (pose, wheel) => onBody(pose, [wheel.x, wheel.y, wheel.radius - scene.height + wheel.travel]);

  // Shapes

  class Mesh {
    constructor(project) {
      Object.assign(this, { project, faces: [] });
    }

    // A polygon that can be seen whole from its first corner.
    face(corners, colour) {
      this.faces.push({ corners: corners.map(this.project), colour });
    }

    // Faces that let light through must be drawn from the farthest to the nearest.
    sortFrom(eye) {
      const distance = ({ corners }) => hypot(...corners.reduce((sum, p) => add(sum, p, -1 / corners.length), eye));
      this.faces.sort((one, other) => distance(other) - distance(one));
    }

    get data() {
      const [x, y, z, i, j, k, intensity] = range(7).map(() => []);
      for (const { corners, colour } of this.faces) {
        const first = x.length;
        for (const point of corners) x.push(point[0]), y.push(point[1]), z.push(point[2]);
        for (let n = 2; n < corners.length; n++) {
          i.push(first), j.push(first + n - 1), k.push(first + n), intensity.push(NAMES.indexOf(colour) + 0.5);
        }
      }
      return { x, y, z, i, j, k, intensity };
    }

    // The solid between two polygons.
    prism(one, other, colour, ends = colour) {
      one.forEach((_, n) => {
        const next = (n + 1) % one.length;
        this.face([one[n], one[next], other[next], other[n]], Array.isArray(colour) ? colour[n] : colour);
      });
      this.face(one, ends), this.face(other, ends);
    }

    taper(from, to, fromRadius, toRadius, colour) {
      const along = unit(add(to, from, -1));
      const u = unit(cross(along, abs(along[2]) > 0.9 ? [1, 0, 0] : [0, 0, 1])), v = cross(along, u);
      const ring = (centre, r) => circle(6, (c, s) => add(add(centre, u, r * c), v, r * s));
      this.prism(ring(from, fromRadius), ring(to, toRadius), colour);
    }

    arrow(from, vector, colour) {
      const length = hypot(...vector), width = 0.008 * size;
      if (length < 2 * width) return;
      const neck = add(from, vector, 1 - min(0.5, 6 * width / length));
      this.taper(from, neck, width, width, colour);
      this.taper(neck, add(from, vector), 2.5 * width, 0, colour);
    }

    // A strip along the points that are in sight.
    ribbon(points, width, colourAt, inSight) {
      const edges = (n) => {
        const [dx, dy] = add(points[min(n + 1, points.length - 1)], points[max(n - 1, 0)], -1);
        const across = unit([-dy, dx || 1e-9, 0]);
        return [add(points[n], across, width / 2), add(points[n], across, -width / 2)];
      };
      for (let n = 1; n < points.length; n++) {
        if (inSight(points[n])) this.face([...edges(n - 1), ...edges(n).reverse()], colourAt(points[n]));
      }
    }
  }

  // The course

  function trail(point, spacing) {
    const kept = [];
    for (const frame of range(frames)) {
      const here = point(frame), last = kept.at(-1)?.here;
      if (!last || hypot(here[0] - last[0], here[1] - last[1]) > spacing) kept.push({ frame, here });
    }
    return kept;
  }

  const unevenTracks = wheels.slice(0, 2).filter((w) => Array.isArray(w.road_height)).map((wheel) =>
    trail((frame) => {
      const now = at(wheel, frame);
      return [...hubOf(at(body, frame), now).slice(0, 2), now.road_height];
    }, 0.07));
  const path = trail((frame) => [body.x[frame], body.y[frame], 0], 0.4);

  // The plane lies under the lowest road in sight, and the wheels' tracks stand on it.
  function drawGround(mesh, pose, frame) {
    const inSight = ([x, y]) => hypot(x - pose.x, y - pose.y) < reach;
    const tracks = unevenTracks.map((track) => track.map(({ here }) => here).filter(inSight));
    const heights = tracks.flat().map(([, , z]) => z), level = (heights.length ? min(...heights) : 0) - 0.01;
    for (let x = 2 * floor(pose.x / 2) - reach; x <= pose.x + reach; x += 2) {
      for (let y = 2 * floor(pose.y / 2) - reach; y <= pose.y + reach; y += 2) {
        const surface = (y + 1) * scene.slipperySide > 0 ? "ice" : "road";
        const corners = [[x, y, level], [x + 2, y, level], [x + 2, y + 2, level], [x, y + 2, level]];
        if (inSight([x + 1, y + 1])) mesh.face(corners, (x + y) % 4 ? `${surface}Square` : surface);
      }
    }
    for (const track of tracks) mesh.ribbon(track, 1.5 * radius, ([, , z]) => (abs(z) > 0.005 ? "uneven" : "relief"), inSight);
    const driven = [...path.filter((point) => point.frame < frame).map(({ here }) => here), [pose.x, pose.y]];
    mesh.ribbon(scene.target.map(([x, y]) => [x, y, level + 0.01]), 0.2, () => "target", inSight);
    mesh.ribbon(driven.map(([x, y]) => [x, y, level + 0.02]), 0.1, () => "path", inSight);
    for (const [x, y] of scene.cones.filter(inSight)) mesh.taper([x, y, 0], [x, y, 0.5], 0.16, 0.02, "cone");
  }

  // The vehicle

  function drawBody(mesh, pose) {
    const middle = (wheels[0].y + wheels[1].y) / 2, half = (wheels[0].y - wheels[1].y) / 2 - 0.45 * radius;
    const nose = front + 2 * radius, tail = rear - 2 * radius, length = nose - tail;
    const sill = 0.6 * radius, waist = 1.5 * scene.height, roof = 2.3 * scene.height;
    const slab = (outline, colours, ends) => {
      const side = (sign) => outline.map(([x, z, width = 1]) =>
        onBody(pose, [tail + x * length, middle + sign * half * width, z - scene.height]));
      mesh.prism(side(1), side(-1), colours, ends);
    };
    slab([[0, sill], [1, sill], [1, 0.8 * waist], [0.74, waist], [0, waist]], "paint", "paint");
    const cabin = [[0.12, waist], [0.74, waist], [0.57, roof, 0.8], [0.25, roof, 0.8]];
    slab(cabin, ["paint", "glass", "paint", "glass"], "glass");
  }

  function drawWheel(mesh, pose, wheel) {
    const hub = hubOf(pose, wheel), heading = pose.yaw + wheel.steer_angle, half = 0.33 * wheel.radius;
    const onWheel = (point) => add(hub, aboutZ(aboutX(aboutY(point, wheel.spin), wheel.inclination), heading));
    const disc = (r, y) => circle(18, (c, s) => onWheel([r * c, y, r * s]));
    mesh.prism(disc(wheel.radius, half), disc(wheel.radius, -half), "tire");
    for (const y of [half, -half]) {
      const rim = disc(0.65 * wheel.radius, 1.1 * y), centre = onWheel([0, 1.1 * y, 0]);
      rim.forEach((point, n) => mesh.face([centre, point, rim[(n + 1) % rim.length]], n < 3 ? "spoke" : "rim"));
    }

    // Beside the contact patch, where the tire does not hide them.
    const outside = aboutZ([0, wheel.radius * sin(wheel.inclination) + Math.sign(wheel.y) * 1.6 * half, 0], heading);
    const foot = add([hub[0], hub[1], wheel.road_height + 0.012 * size], outside);
    const scale = 0.3 * size / scene.wheelLoad;
    mesh.arrow(foot, aboutZ([scale * wheel.force, scale * wheel.lateral_force, 0], heading), "grip");
    mesh.arrow(foot, [0, 0, scale * wheel.Fz], "load");
  }

  // The player

  const view = element("view"), slider = element("time"), button = element("play");
  const axis = { range: [-1.1 * reach, 1.1 * reach], visible: false, showspikes: false };
  const span = 2.2 * reach / size; // so that the camera's unit is the vehicle's length
  const cameraFor = (name) => {
    const [x, y, z] = CAMERAS[name];
    return { eye: { x: 0.8 * x, y: 0.8 * y, z: 0.8 * z }, center: { x: 0, y: 0, z: 0 }, up: { x: 0, y: 0, z: 1 } };
  };
  let camera = cameraFor("behind"), playedAt = null, request;

  function draw() {
    const time = slider.valueAsNumber, frame = scene.duration ? time / scene.duration * (frames - 1) : 0;
    const pose = at(body, frame), turn = element("turning").checked ? pose.yaw : body.yaw[0];
    const project = (point) => aboutZ(add(point, [pose.x, pose.y, scene.height], -1), -turn);
    const mesh = new Mesh(project), shell = new Mesh(project);
    drawGround(mesh, pose, frame);
    drawBody(shell, pose);
    shell.sortFrom([camera.eye.x, camera.eye.y, camera.eye.z].map((value) => value * size));
    for (const wheel of wheels) drawWheel(mesh, pose, at(wheel, frame));

    element("readout").textContent = `${time.toFixed(2)} s · ${(3.6 * pose.velocity).toFixed(1)} km/h · ` +
      `steering wheel ${(pose.steering_wheel_angle * 180 / PI).toFixed(0)}° · ` +
      `lateral acceleration ${pose.lateral_acceleration.toFixed(1)} m/s²`;
    const look = {
      type: "mesh3d", intensitymode: "cell", cmin: 0, cmax: NAMES.length, showscale: false,
      colorscale: NAMES.flatMap((name, n) => [n, n + 1].map((stop) => [stop / NAMES.length, COLOURS[name]])),
      flatshading: true, hoverinfo: "skip", lightposition: { x: 3e4, y: 5e4, z: 1e5 },
      lighting: { ambient: 0.7, diffuse: 0.35, specular: 0, fresnel: 0, facenormalsepsilon: 0 },
    };
    const layout = {
      margin: { l: 0, r: 0, t: 0, b: 0 }, paper_bgcolor: "transparent",
      scene: {
        xaxis: axis, yaxis: { ...axis }, zaxis: { ...axis }, aspectratio: { x: span, y: span, z: span },
        camera, dragmode: "turntable", hovermode: false,
      },
    };
    // The arrows show through the body.
    const traces = [{ ...look, ...mesh.data }, { ...look, ...shell.data, opacity: 0.55 }];
    return Plotly.react(view, traces, layout, { displayModeBar: false, responsive: true });
  }

  function advance(now) {
    slider.valueAsNumber += max(now - playedAt, 0) / 1000 * element("rate").value;
    playedAt = now;
    draw();
    if (slider.valueAsNumber >= scene.duration - 1e-9) play(false);
    else request = requestAnimationFrame(advance);
  }

  function play(playing) {
    cancelAnimationFrame(request);
    button.textContent = playing ? "Pause" : "Play";
    playedAt = playing ? performance.now() : null;
    if (playing && slider.valueAsNumber >= scene.duration - 1e-9) slider.value = 0;
    if (playing) request = requestAnimationFrame(advance);
  }

  button.onclick = () => play(playedAt === null);
  slider.oninput = element("turning").onchange = draw;
  element("camera").onchange = (event) => {
    camera = cameraFor(event.target.value);
    draw();
  };
  draw().then(() => {
    // Each frame sets the camera, so it must know where the user has dragged it.
    for (const event of ["plotly_relayouting", "plotly_relayout"]) {
      view.on(event, (change) => (camera = change["scene.camera"] ?? camera));
    }
  });
})();

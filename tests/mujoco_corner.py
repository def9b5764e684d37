"""One left corner as a MuJoCo mechanism of hinges, ball joints and sliders, from a suspension table in millimetres."""

import mujoco
import numpy as np

HINGE, BALL, SLIDE = (getattr(mujoco.mjtJoint, f"mjJNT_{kind}") for kind in ("HINGE", "BALL", "SLIDE"))
STEPS = 150


class MujocoCorner:
    def __init__(self, table):
        self.spec = mujoco.MjSpec()
        self.spec.option.gravity, self.spec.option.integrator = [0, 0, 0], mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        self.points = p = {name: np.array(x) / 1000 for name, x in table.items() if isinstance(x, list)}
        world, centre = self.spec.worldbody, p["wheel_centre"]
        rack = self.body("rack", world, p["tie_rod_inner"], (SLIDE, [0, 1, 0]))
        slides = [(SLIDE, axis) for axis in ([0, 0, 1], [1, 0, 0], [0, 1, 0])]
        carrier = self.body("carrier", world, centre, *slides, (BALL, [0, 0, 1]))
        for driven in ("carrier0", "rack0"):
            self.equal(mujoco.mjtEq.mjEQ_JOINT, mujoco.mjtObj.mjOBJ_JOINT, driven, "")

        for outer in (name for name in p if name.endswith("_outer") and name != "pushrod_outer"):
            name = outer.removesuffix("_outer")
            if name.endswith("arm"):
                self.body(name, world, p[f"{name}_front"], (HINGE, p[f"{name}_rear"] - p[f"{name}_front"]))
                self.join(name, "carrier", p[outer])
            else:
                self.rod(name, rack if name == "tie_rod" else world, p[f"{name}_inner"], p[outer], "carrier")
        if "strut_top" in p:
            piston = self.body("piston", carrier, p["strut_bottom"], (SLIDE, p["strut_top"] - p["strut_bottom"]))
            self.join(piston.name, "world", p["strut_top"])

        mount = table.get("mounted_on", "carrier")
        if "rocker_pivot" in p:
            pivot = p["rocker_pivot"]
            normal = np.cross(p["pushrod_inner"] - pivot, p["spring_moving"] - pivot)
            rocker = self.body("rocker", world, pivot, (HINGE, p.get("rocker_axis", pivot + normal) - pivot))
            self.rod("pushrod", rocker, p["pushrod_inner"], p["pushrod_outer"], mount)
            mount = "rocker"
        spring = self.spec.add_tendon()
        spring.wrap_site(self.site("world", p.get("spring_fixed", p.get("strut_top"))))
        spring.wrap_site(self.site(mount, p.get("spring_moving", p.get("strut_bottom"))))
        self.model = self.spec.compile()
        self.model.eq_data[:] = 0

    def body(self, name, parent, at, *joints):
        """Every body's frame starts on the world's, so that points need no conversion."""
        body = parent.add_body(name=name, mass=1, ipos=at, inertia=[0.05] * 3, explicitinertial=True)
        for n, (kind, axis) in enumerate(joints):
            body.add_joint(name=f"{name}{n}", type=kind, pos=at, axis=axis / np.linalg.norm(axis), damping=0.1)
        return body

    def rod(self, name, parent, inner, outer, other):
        first = np.cross(outer - inner, [0.3, 0.1, 1])
        self.body(name, parent, inner, (HINGE, first), (HINGE, np.cross(outer - inner, first)))
        self.join(name, other, outer)

    def site(self, body, at):
        return self.spec.body(body).add_site(name=f"site{len(self.spec.sites)}", pos=at).name

    def join(self, first, second, at):
        sites = self.site(first, at), self.site(second, at)
        self.equal(mujoco.mjtEq.mjEQ_CONNECT, mujoco.mjtObj.mjOBJ_SITE, *sites)

    def equal(self, kind, of, first, second):
        stiff = {"solref": [0.005, 1], "solimp": [0.9999, 0.9999, 0.001, 0.5, 2]}
        self.spec.add_equality(type=kind, objtype=of, name1=first, name2=second, **stiff)

    def settle(self, travel, rack):
        """The wheel centre's shift, the carrier's rotation and the spring's compression, once MuJoCo is at rest."""
        data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, data)
        free_length = data.ten_length[0]
        for step in range(STEPS):
            self.model.eq_data[:2, 0] = min(1, 2 * step / STEPS) * np.array([travel, rack])
            mujoco.mj_step(self.model, data)
        assert np.abs(data.efc_pos).max() < 1e-7
        carrier, centre = data.body("carrier"), self.points["wheel_centre"]
        return carrier.xipos - centre, carrier.xmat.reshape(3, 3), free_length - data.ten_length[0]

within TireFMU;
model Wheel "Tire.fmu between an axle and a body of your own"
  // As in Car, the FMU is given the wheel's speed, and the inertia is here.
  extends Tire_FMU(final drive = 2, final drive_speed = w, final wheel_speed = w, final hub_velocity = der(hub.s));

  Interfaces.RotationalFlange axle annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
  Interfaces.TranslationalFlange hub annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));

protected
  Real w(unit = "rad/s") "Speed of the axle";

initial equation
  axle.phi = 0;
  w = if start_rolling == 0 or abs(initial_wheel_speed) > 0 then initial_wheel_speed else hub_velocity/radius;

equation
  der(axle.phi) = w;
  inertia*der(w) = axle.tau + axle_torque - reaction_torque;
  hub.f = -hub_force;

  annotation(Icon(graphics = {
    Ellipse(extent = {{-80, 80}, {80, -80}}, fillPattern = FillPattern.Solid),
    Ellipse(extent = {{-50, 50}, {50, -50}}, fillColor = {200, 200, 200}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, 130}, {150, 90}}, textString = "%name")}));
end Wheel;

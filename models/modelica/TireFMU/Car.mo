within TireFMU;
model Car "Car.fmu with a flange at each axle's differential"
  // The FMU is given the wheels' speeds, and their inertia is here. So Modelica can join a rigid gear's inertia to it,
  // which it could not do inside the FMU.
  extends Car_FMU(
    tire(each final drive = 2), final axle_speed = w,
    final drive_speed_left = w + lead, final wheel_speed_left = w + lead,
    final drive_speed_right = w - lead, final wheel_speed_right = w - lead);

  final parameter Integer axles = size(axle_x, 1);
  Interfaces.RotationalFlange axle[axles] "Turns at the mean speed of the axle's wheels; 1 is the front"
    annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));

protected
  Real w[axles](each unit = "rad/s") "Speed of the flange";
  Real lead[axles](each unit = "rad/s") "Speed of the left wheel, less that of the flange";
  Real left[axles](each unit = "N.m") = torque_left - reaction_torque_left "What turns the left wheel, but for its axle";
  Real right[axles](each unit = "N.m") = torque_right - reaction_torque_right;

initial equation
  for j in 1:axles loop
    assert(tire[j].inertia > 0, "tire[" + String(j) + "].inertia must be above 0");
    axle[j].phi = 0;
  end for;
  w + lead = state_left_spin;
  w - lead = state_right_spin;

equation
  for j in 1:axles loop
    der(axle[j].phi) = w[j];
    (2*tire[j].inertia + driveline_inertia[j])*der(w[j]) = axle[j].tau + axle_torque[j] + left[j] + right[j];
    2*tire[j].inertia*der(lead[j]) = left[j] - right[j] - 4*differential_damping[j]*lead[j];
  end for;

  annotation(Icon(graphics = {
    Polygon(points = {{-90, -20}, {-90, 15}, {-65, 20}, {-45, 50}, {20, 50}, {45, 20}, {90, 10}, {90, -20}},
      fillColor = {170, 200, 230}, fillPattern = FillPattern.Solid),
    Ellipse(extent = {{-72, -2}, {-32, -42}}, fillPattern = FillPattern.Solid),
    Ellipse(extent = {{32, -2}, {72, -42}}, fillPattern = FillPattern.Solid),
    Text(extent = {{-150, 100}, {150, 60}}, textString = "%name")}));
end Car;

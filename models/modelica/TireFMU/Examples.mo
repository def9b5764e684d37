within TireFMU;
package Examples "A motor launches the car for 5 s, and then the brakes stop it"
  model RigidGear
    extends Launch;
  equation
    connect(motor.flange, car.axle[1]) annotation(Line(points = {{-40, 0}, {40, 0}}));
    annotation(experiment(StopTime = 10));
  end RigidGear;

  model DampedShaft
    extends Launch;
    Shaft shaft annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
  equation
    connect(motor.flange, shaft.a) annotation(Line(points = {{-40, 0}, {-10, 0}}));
    connect(shaft.b, car.axle[1]) annotation(Line(points = {{10, 0}, {40, 0}}));
    annotation(experiment(StopTime = 10));
  end DampedShaft;

  model UndampedShaft
    extends DampedShaft(shaft(damping = 0));
    annotation(experiment(StopTime = 10));
  end UndampedShaft;

  partial model Launch
    GearedMotor motor(torque = if time < 5 then 100 else 0)
      annotation(Placement(transformation(extent = {{-60, -10}, {-40, 10}})));
    Car car(mass = 1500, brake_torque = fill(if time < 5 then 0 else 800, car.axles))
      annotation(Placement(transformation(extent = {{40, -10}, {60, 10}})));
  end Launch;

  model GearedMotor "Stands in for the standard library's Torque, Inertia and IdealGear"
    input Real torque(unit = "N.m");
    parameter Real inertia(unit = "kg.m2") = 0.05;
    parameter Real ratio = 9;
    Real w(unit = "rad/s") = ratio*der(flange.phi);
    Interfaces.RotationalFlange flange annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  equation
    inertia*der(w) = torque + flange.tau/ratio;
    annotation(Icon(graphics = {Rectangle(extent = {{-90, 50}, {90, -50}})}));
  end GearedMotor;

  model Shaft "Stands in for the standard library's SpringDamper"
    parameter Real stiffness(unit = "N.m/rad") = 1e4;
    parameter Real damping(unit = "N.m.s/rad") = 40;
    Real twist(unit = "rad", start = 0, fixed = true) = a.phi - b.phi;
    Real twist_rate(unit = "rad/s", start = 0, fixed = true) = der(twist);
    Interfaces.RotationalFlange a annotation(Placement(transformation(extent = {{-110, -10}, {-90, 10}})));
    Interfaces.RotationalFlange b annotation(Placement(transformation(extent = {{90, -10}, {110, 10}})));
  equation
    a.tau = stiffness*twist + damping*twist_rate;
    a.tau + b.tau = 0;
    annotation(Icon(graphics = {Rectangle(extent = {{-90, 10}, {90, -10}})}));
  end Shaft;
end Examples;

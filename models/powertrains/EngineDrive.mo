model EngineDrive "An engine, an automated clutch, a five-speed gearbox and an elastic shaft"
  input Real throttle(unit = "1", start = 0) "Accelerator pedal, from 0 to 1";
  input Real brake(unit = "1", start = 0) "Brake pedal, from 0 to 1";
  input Real axle_speed(unit = "rad/s", start = 0) "Mean speed of the driven wheels";

  output Real axle_torque(unit = "N.m") "Torque in the shaft, positive forward";
  output Real brake_torque(unit = "N.m") "Friction brake torque of all wheels together";
  output Real engine_speed(unit = "rad/s");
  output Real ratio(unit = "1") "Of the gear that is in";

  parameter Real peak_torque(unit = "N.m") = 160 "Of the engine";
  parameter Real peak_torque_speed(unit = "rad/s") = 400;
  parameter Real idle_speed(unit = "rad/s") = 85;
  parameter Real engine_drag(unit = "N.m.s/rad") = 0.05 "Friction and pumping, over engine speed";
  parameter Real engine_inertia(unit = "kg.m2") = 0.2;
  parameter Real clutch_torque(unit = "N.m") = 250 "What the closed clutch can carry";
  parameter Real clutch_slip(unit = "rad/s") = 2 "Slip over which its friction builds up";
  parameter Real bite_speed(unit = "rad/s") = 110 "Engine speed at which it starts to close";
  parameter Real closed_speed(unit = "rad/s") = 220 "Engine speed at which it is closed";
  parameter Real ratios[5](each unit = "1") = {13, 7.8, 5.3, 4, 3.2} "Engine speed over axle speed";
  parameter Real upshift_speed(unit = "rad/s") = 420 "At the gearbox's input";
  parameter Real downshift_speed(unit = "rad/s") = 160 "At the gearbox's input";
  parameter Real shift_time(unit = "s") = 0.6 "From opening the clutch until it is closed again";
  parameter Real gearbox_inertia(unit = "kg.m2") = 1 "Between clutch and shaft, as felt at the axle";
  parameter Real shaft_stiffness(unit = "N.m/rad") = 1e4 "Of both half shafts together";
  parameter Real shaft_damping(unit = "N.m.s/rad") = 40;
  parameter Real full_brake_torque(unit = "N.m") = 4000 "Of all wheels together, at full pedal";

protected
  Integer gear;
  discrete Real shifted_at(unit = "s", start = -1e3, fixed = true);
  Real gearbox_speed(unit = "rad/s") "Of its output";
  Real twist(unit = "rad", start = 0, fixed = true);
  Real engaged = ramp(time - shifted_at, shift_time/2, shift_time) "0 during a shift, 1 after it";
  Real fuel = max(throttle*engaged, 1 - ramp(engine_speed, 0.8*idle_speed, idle_speed)) "With the idle governor";
  Real full_load(unit = "N.m") = peak_torque*max(1 - (engine_speed/peak_torque_speed - 1)^2/2, 0);
  Real clutch(unit = "N.m");

  function ramp "0 below low, 1 above high, and straight between them"
    input Real x, low, high;
    output Real y = min(max((x - low)/(high - low), 0), 1);
  algorithm
  end ramp;

initial equation
  gear = 1 + sum(if ratios[i]*axle_speed > upshift_speed then 1 else 0 for i in 1:size(ratios, 1) - 1);
  gearbox_speed = axle_speed;
  engine_speed = max(idle_speed, ratio*axle_speed);

equation
  ratio = ratios[gear];
  clutch = clutch_torque*engaged*ramp(engine_speed, bite_speed, closed_speed)
    *tanh((engine_speed - ratio*gearbox_speed)/clutch_slip);
  engine_inertia*der(engine_speed) = fuel*full_load - engine_drag*engine_speed - clutch;
  gearbox_inertia*der(gearbox_speed) = ratio*clutch - axle_torque;
  der(twist) = gearbox_speed - axle_speed;
  axle_torque = shaft_stiffness*twist + shaft_damping*der(twist);
  brake_torque = brake*full_brake_torque;

  when time > pre(shifted_at) + shift_time and pre(gear) < size(ratios, 1)
    and ratios[pre(gear)]*gearbox_speed > upshift_speed then
    gear = pre(gear) + 1;
    shifted_at = time;
  elsewhen time > pre(shifted_at) + shift_time and pre(gear) > 1
    and ratios[pre(gear)]*gearbox_speed < downshift_speed then
    gear = pre(gear) - 1;
    shifted_at = time;
  end when;
end EngineDrive;

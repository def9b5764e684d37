model ElectricDrive "A motor on a fixed gear, which brakes by regeneration before it asks for the friction brakes"
  input Real throttle(unit = "1", start = 0) "Accelerator pedal, from 0 to 1";
  input Real brake(unit = "1", start = 0) "Brake pedal, from 0 to 1";
  input Real axle_speed(unit = "rad/s", start = 0) "Mean speed of the driven wheels";

  output Real axle_torque(unit = "N.m") "Torque on the driven axle, positive forward";
  output Real brake_torque(unit = "N.m", start = 0, fixed = true) "Friction brake torque of all wheels together";
  output Real battery_energy(unit = "J", start = 0, fixed = true) "Energy drawn so far, less what was regenerated";

  parameter Real ratio(unit = "1") = 9 "Motor speed over axle speed";
  parameter Real peak_torque(unit = "N.m") = 250 "Of the motor";
  parameter Real peak_power(unit = "W") = 100e3 "At the motor's shaft";
  parameter Real regeneration_torque(unit = "N.m") = 120 "Most that the motor brakes with";
  parameter Real fade_speed(unit = "rad/s") = 5 "Axle speed below which regeneration fades out";
  parameter Real efficiency(unit = "1") = 0.9 "Between battery and axle, either way";
  parameter Real full_brake_torque(unit = "N.m") = 4000 "Of all wheels together, at full pedal";
  parameter Real response_time(unit = "s") = 0.02 "Lag of the motor and of the brakes";

protected
  // The rotor turns rigidly with the axle, so its inertia belongs in the vehicle: see docs/powertrains.md.
  Real motor_torque(unit = "N.m", start = 0, fixed = true);
  Real available(unit = "N.m") = min(peak_torque, peak_power/max(abs(ratio*axle_speed), 1));
  Real regenerating(unit = "N.m") "The motor's share of the braking, at its shaft";
  Real axle_power(unit = "W") = axle_torque*axle_speed;

equation
  regenerating = min(brake*full_brake_torque/ratio, min(regeneration_torque, available))
    *min(max(axle_speed/fade_speed, 0), 1);
  response_time*der(motor_torque) = throttle*available - regenerating - motor_torque;
  response_time*der(brake_torque) = brake*full_brake_torque - ratio*regenerating - brake_torque;
  axle_torque = ratio*motor_torque;
  der(battery_energy) = max(axle_power/efficiency, axle_power*efficiency);
end ElectricDrive;

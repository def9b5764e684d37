package Baseline "tirefmu's Tire and two-axle Car as a Modelica user would write them. It needs no library"
  // The equations are continuous, so they use noEvent: event indicators would only slow the exports.
  // Choices are if-expressions, not if-equations, so that a host can still set them after the export.

  function clamp
    input Real x, lowest, highest;
    output Real y;
  algorithm
    y := min(max(x, lowest), highest);
    annotation(Inline = true);
  end clamp;

  function smoothMaximum "max(x, floor), with the corner rounded by a parabola"
    input Real x, floor, width;
    output Real y;
  algorithm
    y := if x >= floor + width/2 then x else floor + width*max((x - floor)/width + 0.5, 0)^2/2;
  end smoothMaximum;

  function nearZero "1 at x = 0, falling to 0 at |x| = reach and beyond"
    input Real x, reach;
    output Real y;
  algorithm
    y := if abs(x) >= reach then 0 else (1 - (x/reach)^2)^2;
  end nearZero;

  function magicFormula
    input Real x, B, C, D, E;
    output Real y;
  protected
    Real Bx = B*x;
  algorithm
    y := D*sin(C*atan(Bx - E*(Bx - atan(Bx))));
  end magicFormula;

  record TireParameters
    parameter Integer drive = 1 "torque, speed";
    parameter Integer parameterization = 1 "peak, constant, load_dependent, inputs";
    parameter Integer radius_model = 1 "constant, load_and_speed";
    parameter Integer rolling_model = 1 "none, constant, j2452, magic_formula";
    parameter Integer count = 1, start_rolling = 1, hold_at_standstill = 1, compliance = 0;
    parameter Real radius = 0.3, inertia = 1, initial_wheel_speed = 0, stiffness = 1e6, damping = 1000;
    parameter Real VXLOW = 1, KPUMIN = -1.5, KPUMAX = 1.5, velocity_threshold = 0.1;
    parameter Real rated_load = 3000, peak_force = 3500, peak_slip_percent = 10;
    parameter Real B = 10, C = 1.9, D = 1, E = 0.97;
    parameter Real FNOMIN = 4000, PCX1 = 1.685, PDX1 = 1.21, PDX2 = -0.037;
    parameter Real PEX1 = 0.344, PEX2 = 0.095, PEX3 = -0.02, PEX4 = 0, PKX1 = 21.51, PKX2 = -0.163, PKX3 = 0.245;
    parameter Real PHX1 = -0.002, PHX2 = 0.002, PVX1 = 0, PVX2 = 0;
    parameter Real LFZO = 1, LCX = 1, LMUX = 1, LEX = 1, LKX = 1, LHX = 1, LVX = 1;
    parameter Real Q_RE0 = 0.99, Q_V1 = 0.008, LONGVL = 17, VERTICAL_STIFFNESS = 5e5;
    parameter Real BREFF = 8.39, DREFF = 0.26, FREFF = 0.074;
    parameter Real rolling_threshold = 0.001, pressure = 250000, rolling_coefficient = 0.015;
    parameter Real j2452_alpha = -0.003, j2452_beta = 0.97, j2452_A = 0.0084, j2452_B = 6.2e-4, j2452_C = 1.6e-4;
    parameter Real rolling_FNOMIN = 4000, rolling_LONGVL = 16, NOMPRES = 240000, LMY = 1;
    parameter Real QSY1 = 0.0082, QSY2 = 0, QSY3 = 0.0014, QSY4 = 0.001, QSY7 = 1.08, QSY8 = -0.5;
  end TireParameters;

  partial model TirePorts
    input Real Fz(start = 3000), axle_torque(start = 0), hub_velocity(start = 0), brake_torque(start = 0);
    input Real road_friction(start = 1), drive_speed(start = 0);
    input Real road_B(start = 10), road_C(start = 1.9), road_D(start = 1), road_E(start = 0.97);
    output Real slip, hub_force, wheel_speed, reaction_torque, rolling_radius, deflection;
  end TirePorts;

  model Wheel "A braked wheel on its tire. Whatever carries it gives der(spin)"
    extends TirePorts(deflection(start = 0, fixed = true, nominal = 0.01));
    outer parameter TireParameters tire "An axle's wheels share one: an export visits every copy at each step";
    Real spin "Wheel speed under torque drive";
  protected
    constant Real TINY = 1e-9, TREAD_MEMORY = 0.02, TREAD_LAG = 1e-4, STOPPING_TIME = 2e-4, SLIPPING_SPEED = 1e-3;
    parameter Integer law = tire.parameterization;
    parameter Real carcass_damping = max(tire.damping, TREAD_LAG*tire.stiffness);
    Real stuck_slip(start = 0, fixed = true), deflection_rate(start = 0, fixed = true);
    Real load, z, dfz, B, C, D, E, slow, sticks, shifted_slip, road_force, tire_force, Fx, resistance;
  initial equation
    spin = if tire.start_rolling == 1 and abs(tire.initial_wheel_speed) <= 0 then hub_velocity/tire.radius
      else tire.initial_wheel_speed;
  equation
    load = max(Fz, 0)/tire.count;
    wheel_speed = if tire.drive == 1 then spin else drive_speed;
    rolling_radius = if tire.radius_model == 1 then tire.radius else max(0.1*tire.radius,
      tire.radius*(tire.Q_RE0 + tire.Q_V1*(wheel_speed*tire.radius/tire.LONGVL)^2)
      - (tire.FNOMIN*tire.DREFF*atan(tire.BREFF*load/tire.FNOMIN) + tire.FREFF*load)/tire.VERTICAL_STIFFNESS);

    // Slip, with a tread that sticks at standstill
    slow = nearZero(hub_velocity, tire.VXLOW);
    sticks = noEvent(if tire.hold_at_standstill == 1 and slow > 0
      then slow*nearZero(rolling_radius*wheel_speed, tire.VXLOW) else 0);
    slip = -smoothMaximum(-smoothMaximum((rolling_radius*wheel_speed - deflection_rate - hub_velocity)
      /smoothMaximum(abs(hub_velocity), tire.VXLOW, tire.velocity_threshold) + stuck_slip,
      tire.KPUMIN, tire.velocity_threshold), -tire.KPUMAX, tire.velocity_threshold);
    TREAD_MEMORY*der(stuck_slip) = noEvent(if sticks > 0
      then sticks*(slip + sticks*(clamp(slip, -3*road_friction/(B*C), 3*road_friction/(B*C)) - slip)) else 0) - stuck_slip;

    // The force law, for a unit load
    z = min(3*load/tire.rated_load, 8);
    dfz = load/(tire.LFZO*tire.FNOMIN) - 1;
    shifted_slip = if law == 3 then slip + (1 - slow)*(tire.PHX1 + tire.PHX2*dfz)*tire.LHX else slip;
    B = if law == 1 then 1103/tire.peak_slip_percent*(49.6*z + 226)*exp(-0.069*z)/(C*(1144 - 21.3*z))
      elseif law == 2 then tire.B
      elseif law == 3 then (tire.PKX1 + tire.PKX2*dfz)*exp(tire.PKX3*dfz)*tire.LKX/(C*D)
      else road_B;
    C = if law == 1 then 1.65 elseif law == 2 then tire.C elseif law == 3 then tire.PCX1*tire.LCX else road_C;
    D = if law == 1 then tire.peak_force/3240.3*3/tire.rated_load*(1144 - 21.3*z)
      elseif law == 2 then tire.D
      elseif law == 3 then (tire.PDX1 + tire.PDX2*dfz)*tire.LMUX
      else road_D;
    E = if law == 1 then (0.056 - 0.006*z)*z + 0.486
      elseif law == 2 then tire.E
      elseif law == 3 then min(1, (tire.PEX1 + (tire.PEX2 + tire.PEX3*dfz)*dfz)*tire.LEX
        *noEvent(if shifted_slip < 0 then 1 + tire.PEX4 else 1 - tire.PEX4))
      else road_E;
    road_force = load*road_friction*(magicFormula(shifted_slip, B/max(road_friction, TINY), C, D, E)
      + (if law == 3 then (1 - slow)*(tire.PVX1 + tire.PVX2*dfz)*tire.LVX*tire.LMUX else 0));

    // The carcass
    tire_force = if tire.compliance == 0 then road_force
      else tire.stiffness*deflection + carcass_damping*deflection_rate;
    der(deflection) = deflection_rate;
    der(deflection_rate) = if tire.compliance == 0 then 0 else (road_force - tire_force)/(TREAD_LAG*carcass_damping);
    Fx = noEvent(if Fz > 0 then tire.count*tire_force else 0);

    // Rolling resistance and the brake
    resistance = if tire.rolling_model == 1 then 0 else tanh(4*hub_velocity/tire.rolling_threshold)*(
      if tire.rolling_model == 2 then tire.rolling_coefficient*load
      elseif tire.rolling_model == 3 then tire.pressure^tire.j2452_alpha*load^tire.j2452_beta
        *(tire.j2452_A + tire.j2452_B*abs(hub_velocity) + tire.j2452_C*hub_velocity^2)
      else tire.rolling_FNOMIN*tire.LMY*(tire.pressure/tire.NOMPRES)^tire.QSY8*(load/tire.rolling_FNOMIN)^tire.QSY7
        *(tire.QSY1 + tire.QSY2*tire_force/tire.rolling_FNOMIN + tire.QSY3*abs(hub_velocity)/tire.rolling_LONGVL
          + tire.QSY4*(hub_velocity/tire.rolling_LONGVL)^4));
    hub_force = Fx - tire.count*resistance;
    reaction_torque = rolling_radius*Fx + clamp(
      (if tire.drive == 1 then axle_torque + tire.inertia/STOPPING_TIME*wheel_speed
       else 2*brake_torque/SLIPPING_SPEED*wheel_speed) - rolling_radius*Fx, -brake_torque, brake_torque);
  end Wheel;

  model Tire
    extends TirePorts(slip = wheel.slip, hub_force = wheel.hub_force, wheel_speed = wheel.wheel_speed,
      reaction_torque = wheel.reaction_torque, rolling_radius = wheel.rolling_radius, deflection = wheel.deflection);
    inner parameter TireParameters tire;
  protected
    Wheel wheel(Fz = Fz, axle_torque = axle_torque, hub_velocity = hub_velocity, brake_torque = brake_torque,
      road_friction = road_friction, drive_speed = drive_speed,
      road_B = road_B, road_C = road_C, road_D = road_D, road_E = road_E);
  equation
    der(wheel.spin) = if tire.drive == 1 then (axle_torque - reaction_torque)/tire.inertia else 0;
  end Tire;

  model CarWheel = Wheel(road_B = 10, road_C = 1.9, road_D = 1, road_E = 0.97);

  model Axle "Two wheels on a differential"
    inner parameter TireParameters tire;
    parameter Real driveline_inertia, differential_damping;
    input Real torque_left, torque_right;
    CarWheel left(axle_torque = torque_left - locking), right(axle_torque = torque_right + locking);
  protected
    Real locking = differential_damping*(left.spin - right.spin);
    Real held_back = driveline_inertia/(4*tire.inertia + 2*driveline_inertia)
      *(torque_left - left.reaction_torque + torque_right - right.reaction_torque);
  equation
    der(left.spin) = if tire.drive == 1 then (left.axle_torque - left.reaction_torque - held_back)/tire.inertia else 0;
    der(right.spin) = if tire.drive == 1 then (right.axle_torque - right.reaction_torque - held_back)/tire.inertia else 0;
  end Axle;

  model Car
    parameter Integer air_model = 1 "pressure_and_temperature, density";
    parameter Real mass = 1400, frontal_area = 2.5, drag_coefficient = 0.4, gravity = 9.81;
    parameter Real initial_position = 0, initial_velocity = 0;
    parameter Real air_pressure = 101325, air_temperature = 293.15, air_density = 1.165;
    parameter Real com_x = 0, com_y = 0, com_z = 0, payload_x = 0, payload_z = 0, track_width = 1.9;
    parameter Real axle_x[2] = {1.5, -1.5}, downforce_area[2] = {0, 0}, load_transfer_time = 0.02;
    parameter Real driveline_inertia[2] = {0, 0}, differential_damping[2] = {0, 0};

    input Real slope_percent(start = 0), wind_speed(start = 0), external_force(start = 0), payload_mass(start = 0);
    input Real axle_torque[2](each start = 0), brake_torque[2](each start = 0);
    input Real torque_left[2](each start = 0), torque_right[2](each start = 0);
    input Real brake_torque_left[2](each start = 0), brake_torque_right[2](each start = 0);
    input Real road_friction_left[2](each start = 1), road_friction_right[2](each start = 1);
    input Real drive_speed_left[2](each start = 0), drive_speed_right[2](each start = 0);

    output Real position, velocity, acceleration, loss_aero, loss_slope, loss_accel, max_slope_percent;
    output Real Fz_left[2], Fz_right[2], Fz_axle[2], axle_speed[2] = (wheel_speed_left + wheel_speed_right)/2;
    output Real wheel_speed_left[2] = axle.left.wheel_speed, wheel_speed_right[2] = axle.right.wheel_speed;
    output Real slip_left[2] = axle.left.slip, slip_right[2] = axle.right.slip;
    output Real force_left[2] = axle.left.hub_force, force_right[2] = axle.right.hub_force;
    output Real reaction_torque_left[2] = axle.left.reaction_torque, reaction_torque_right[2] = axle.right.reaction_torque;

    Axle axle[2](driveline_inertia = driveline_inertia, differential_damping = differential_damping,
      torque_left = axle_torque/2 + torque_left, torque_right = axle_torque/2 + torque_right,
      left(Fz = Fz_left, hub_velocity = fill(velocity, 2), brake_torque = brake_torque/2 + brake_torque_left,
        road_friction = road_friction_left, drive_speed = drive_speed_left),
      right(Fz = Fz_right, hub_velocity = fill(velocity, 2), brake_torque = brake_torque/2 + brake_torque_right,
        road_friction = road_friction_right, drive_speed = drive_speed_right));
  protected
    parameter Real density = if air_model == 1 then air_pressure*0.0289644/(8.31447*air_temperature) else air_density;
    parameter Real wheel_height = (axle[1].tire.radius + axle[2].tire.radius)/2;
    Real lagged_force(start = 0, fixed = true, nominal = 1000);
    Real m, F, airspeed, drag, weight, climbing, steepest_sine, front_load;
  initial equation
    position = initial_position;
    velocity = initial_velocity;
  equation
    // The body
    m = mass + payload_mass;
    F = sum(force_left) + sum(force_right);
    airspeed = velocity + wind_speed;
    drag = density*frontal_area*drag_coefficient/2*airspeed*abs(airspeed);
    weight = m*gravity/sqrt(1 + (slope_percent/100)^2);
    climbing = weight*slope_percent/100;
    acceleration = (F + external_force - drag - climbing)/m;
    der(position) = velocity;
    der(velocity) = acceleration;
    loss_aero = drag*velocity;
    loss_slope = climbing*velocity;
    loss_accel = m*acceleration*velocity;
    steepest_sine = clamp((F + external_force - drag)/(m*gravity), -1 + 5e-9, 1 - 5e-9);
    max_slope_percent = 100*steepest_sine/sqrt(1 - steepest_sine^2);

    // Load transfer. On two axles the balance of moments settles it, whatever the springs.
    load_transfer_time*der(lagged_force) = F - lagged_force;
    front_load = clamp((weight*((mass*com_x + payload_mass*payload_x)/m - axle_x[2])
      - (wheel_height + (mass*com_z + payload_mass*payload_z)/m)*lagged_force)/(axle_x[1] - axle_x[2]), 0, weight);
    Fz_axle = {front_load, weight - front_load} + density/2*airspeed^2*downforce_area;
    Fz_left = Fz_axle*(0.5 + mass*com_y/(m*track_width));
    Fz_right = Fz_axle - Fz_left;
  end Car;
end Baseline;

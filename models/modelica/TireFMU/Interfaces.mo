within TireFMU;
package Interfaces "Connectors with the variables of the Modelica Standard Library's flanges, so they connect to those"
  connector RotationalFlange
    Real phi(quantity = "Angle", unit = "rad");
    flow Real tau(quantity = "Torque", unit = "N.m");
    annotation(Icon(graphics = {
      Ellipse(extent = {{-100, 100}, {100, -100}}, fillColor = {95, 95, 95}, fillPattern = FillPattern.Solid)}));
  end RotationalFlange;

  connector TranslationalFlange
    Real s(quantity = "Length", unit = "m");
    flow Real f(quantity = "Force", unit = "N");
    annotation(Icon(graphics = {
      Rectangle(extent = {{-100, 100}, {100, -100}}, fillColor = {0, 127, 0}, fillPattern = FillPattern.Solid)}));
  end TranslationalFlange;
end Interfaces;

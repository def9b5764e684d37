within;
package TireFMU "The tirefmu FMUs with mechanical flanges. Load it with models/modelica/load.mos"
end TireFMU;

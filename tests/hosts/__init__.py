"""Other FMI hosts, for the tests marked slow. `.ci/run` installs them; a missing one is a failure."""

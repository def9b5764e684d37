"""The pythonfmu classes, one a file: ports, and the wiring of the physics."""

"""Build the FMUs and prove them in FMPy: the same as `tirefmu build`."""

import sys

from tirefmu.cli import main

if __name__ == "__main__":
    sys.exit(main(["build", *sys.argv[1:]]))

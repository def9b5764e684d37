import sys

from tirefmu.cli import main

sys.exit(main())

"""`python -m wheeltap`."""

import sys

from wheeltap.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

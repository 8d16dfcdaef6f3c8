"""A program that runs its arguments, files of Python, in one namespace.

What FILE prints goes to FILE.out. FILE.ok is made if it raises nothing, and otherwise FILE.trace.
"""

import os
import sys
import traceback
from pathlib import Path


def main() -> None:
    namespace = {"__name__": "__main__"}
    files, sys.argv[1:] = sys.argv[1:], []
    sys.path[0] = os.getcwd()
    for file in files:
        with open(f"{file}.out", "w") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        try:
            exec(compile(Path(file).read_text(), file, "exec"), namespace)
            Path(f"{file}.ok").touch()
        except Exception as error:
            # Only the last line of the trace is output, since that is what a page shows.
            print("".join(traceback.format_exception_only(error)), end="")
            Path(f"{file}.trace").write_text(traceback.format_exc())


if __name__ == "__main__":
    main()

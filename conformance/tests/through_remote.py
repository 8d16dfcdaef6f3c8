#!/usr/bin/env python3
"""through_remote.py SERVER [OPTION...] -- PROGRAM [ARGUMENT...]

Runs the program with `--backend remote:...`, for a server of its own on loopback. It fails if the
program does, or if the server does not end cleanly afterwards.
"""

import os
import re
import subprocess
import sys


def main(arguments):
    split = arguments.index("--")
    serve, program = arguments[:split], arguments[split + 1 :]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("DAVIT_REMOTE_")}
    with subprocess.Popen(
        [*serve, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            ready = re.match(r"listening on (\S+)", server.stdout.readline())
            if not ready:
                return "the server did not start"
            # A busy machine is no dead server.
            environment["DAVIT_REMOTE_TIMEOUT"] = "120"
            status = subprocess.call([*program, f"--backend=remote:{ready[1]}"], env=environment)
        finally:
            server.terminate()
    return status or (server.returncode and f"the server ended with status {server.returncode}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

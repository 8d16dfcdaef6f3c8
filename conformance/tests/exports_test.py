#!/usr/bin/env python3
"""exports_test.py NM PLUGIN...: each plugin exports davit_plugin, and nothing else."""

import subprocess
import sys


def exports(nm, plugin):
    listing = subprocess.run(
        [nm, "--dynamic", "--defined-only", "--portability", plugin],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return [line.split()[0] for line in listing.splitlines()]


def main(nm, *plugins):
    found = {plugin: exports(nm, plugin) for plugin in plugins}
    for plugin, symbols in found.items():
        print(plugin, "exports", " ".join(symbols[:20]))
    return 0 if found and all(symbols == ["davit_plugin"] for symbols in found.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

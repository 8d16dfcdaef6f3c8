#!/usr/bin/env python3
"""frozen_test.py PROTO FROZEN: the protocol is exactly what the frozen list says.

A new field or call goes on the list too. One that is on it never changes its number or type.
"""

import re
import sys
from pathlib import Path


def declarations(proto):
    text = re.sub(r"//.*", "", proto)
    found = {f"package {name}" for name in re.findall(r"package ([\w.]+);", text)}
    for kind, name, body in re.findall(r"(?ms)^(message|service) (\w+) \{(.*?)^\}", text):
        if kind == "service":
            found |= {f"{name}/{call}" for call in re.findall(r"rpc (.*);", body)}
        fields = re.findall(r"((?:repeated )?\w+) (\w+) = (\d+);", body)
        found |= {f"{name}.{field} {number} {form}" for form, field, number in fields}
    return found


def main(proto, frozen):
    actual = declarations(Path(proto).read_text())
    expected = set(Path(frozen).read_text().splitlines())
    for line in sorted(expected - actual):
        print("changed or gone:", line)
    for line in sorted(actual - expected):
        print("not on the list:", line)
    return 0 if actual == expected else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Work that runs until the test lets it end, so that no test depends on how long anything takes."""

import davit

_SOURCE = """
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Flag { uint flag[]; };
void main() { while (atomicOr(flag[0], 0) == 0) {} }
"""


class Gate:
    def __init__(self, device: davit.Device) -> None:
        flag = device.buffer(4, memory="host")
        self._word = flag.host().cast("I")
        self._word[0] = 0
        kernel = device.kernel(source=_SOURCE, language="glsl")
        self.commands = davit.CommandList().launch(kernel.over(grid=1), flag=flag)

    def open(self) -> None:
        self._word[0] = 1

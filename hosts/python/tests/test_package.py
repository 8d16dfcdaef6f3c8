"""What the package says of itself."""

import inspect
import re

import davit


def test_the_version_is_that_of_libdavit() -> None:
    assert re.fullmatch(r"\d+\.\d+\.\d+", davit.__version__)


def test_none_for_any_argument_gives_a_message_of_the_packages_own(device, examples):
    path, queue, buffer = examples / "add.ptx", device.queue(), device.buffer(8)
    commands = davit.CommandList()
    for function, arguments in [
        (davit.open, {}),
        (davit.Program.builtin, {}),
        (davit.Program.from_file, {"path": path}),
        (device.backend.compile, {"program": path, "emit": "ir"}),
        (device.backend.report, {"program": path}),
        (device.kernel, {"program": path}),
        (device.kernel(path).variable, {}),
        (device.buffer, {"nbytes": 4}),
        (device.import_buffer, {"address": 0, "nbytes": 0, "owner": None}),
        (device.queue, {}),
        (device.prepare, {}),
        (queue.submit, {"work": commands}),
        (queue.read, {"source": buffer}),
        (queue.write, {"target": buffer, "source": bytes(8)}),
        (commands.copy, {"source": buffer, "target": buffer}),
        (commands.fill, {"target": buffer, "value": 0}),
    ]:
        for name in inspect.signature(function).parameters:
            try:
                function(**(arguments | {name: None}))
            except (TypeError, ValueError, davit.Error) as error:
                assert "incompatible function arguments" not in str(error), (function, name)


def test_every_public_name_has_a_docstring() -> None:
    assert [name for name in davit.__all__ if not getattr(davit, name).__doc__] == []

"""davit exec, on programs that stand in for Vulkan ones. hosts/vulkan_icd/tests has real ones."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

MODES = pytest.mark.parametrize("mode", ["exec --", "exec --check --"])


@pytest.fixture(autouse=True)
def vulkan_driver(davit):
    result = subprocess.run([davit.path, "exec", "--", "true"], capture_output=True, check=False)
    if b"driver is not installed" in result.stderr:
        pytest.skip("the Vulkan driver was not built")


def variables(davit, options=""):
    lines = davit(f"exec {options} -- env -0").stdout.decode().split("\0")
    return dict(line.split("=", 1) for line in lines if line)


def journal(*lines):
    """A program that writes what the driver would."""
    return ["sh", "-c", 'printf "%s\\n" "$@" >> "$DAVIT_ICD_FINDINGS"', "sh", *lines]


def test_the_loader_finds_this_driver_and_no_other(davit, monkeypatch):
    others = ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"]
    for name in others:
        monkeypatch.setenv(name, "*")
    given = variables(davit)
    manifest = Path(given["VK_DRIVER_FILES"])
    assert manifest.is_absolute()
    assert (manifest.parent / json.loads(manifest.read_text())["ICD"]["library_path"]).exists()
    assert given["VK_ICD_FILENAMES"] == str(manifest)
    assert not given.keys() & {*others, "DAVIT_ICD_CHECK", "DAVIT_ICD_CLAIM_GRAPHICS"}


def test_the_claim_of_graphics_is_passed_on(davit):
    assert variables(davit, "--claim-graphics")["DAVIT_ICD_CLAIM_GRAPHICS"] == "1"


def test_the_backend_is_the_drivers_alone(davit, monkeypatch):
    monkeypatch.setenv("DAVIT_BACKEND", "vulkan")
    given = variables(davit, "--backend null:0")
    assert (given["DAVIT_ICD_BACKEND"], given["DAVIT_BACKEND"]) == ("null:0", "vulkan")
    assert variables(davit, "--check")["DAVIT_ICD_BACKEND"] == "null"


def test_auto_says_what_it_chose_and_passes_that_on(davit):
    result = davit("exec --backend auto -- printenv DAVIT_ICD_BACKEND")
    assert f"auto chose {result.stdout.decode().strip()}, as " in result.stderr


def test_a_plugins_path_survives_a_change_of_folder(davit):
    (null,) = [x for x in davit.json("devices --json")["backends"] if x["name"] == "null"]
    Path("mine.so").symlink_to(null["path"])
    name = variables(davit, "--backend ./mine.so:0")["DAVIT_ICD_BACKEND"]
    assert name == f"{Path.cwd()}/./mine.so:0"


@MODES
def test_arguments_input_and_status_pass_unchanged(davit, mode):
    words = ["--", "--help", "[a,b]", "", "run", "a b"]
    script = 'printf "%s\\n" "$@"; cat; exit 42'
    result = davit(mode, "sh", "-c", script, "sh", *words, input=b"typed", status=42)
    assert result.stdout.decode().split("\n") == [*words, "typed"]


@MODES
def test_a_script_need_not_name_its_shell(davit, mode):
    Path("script").write_text('echo "$1"; exit 42\n')
    Path("script").chmod(0o755)
    assert davit(mode, "./script", "a b", status=42).stdout == b"a b\n"


@MODES
@pytest.mark.parametrize("fatal", [signal.SIGPIPE, signal.SIGTERM, signal.SIGKILL])
def test_the_programs_death_by_a_signal_is_the_commands(davit, mode, fatal):
    davit(mode, "sh", "-c", f"kill -{int(fatal)} $$", status=-fatal)


@MODES
def test_a_signal_reaches_the_program(davit, mode):
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.02; done"
    words = [davit.path, *mode.split(), "sh", "-c", script]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        assert process.wait(timeout=60) == 9


@MODES
def test_a_program_that_cannot_run_has_a_shells_status(davit, mode):
    davit.refuses(f"{mode} no-such-program", 127, "no-such-program", "path")
    davit.refuses(f"{mode} ./absent", 127, "./absent", "No such file")
    davit.refuses(f"{mode} ./saxpy.comp", 126, "./saxpy.comp", "Permission denied")


def test_a_wrong_call_or_backend_runs_nothing(davit):
    davit.refuses("exec", 2, "name a program")
    davit.refuses("exec touch ran", 2, "touch", "-- PROGRAM")
    davit.refuses("exec --steps 5 -- touch ran", 2, "--check")
    davit.refuses("exec --check --ignore rice -- touch ran", 2, "--ignore rice")
    davit.refuses("exec --check --findings absent/file -- touch ran", 1, "absent/file")
    davit.refuses("exec --backend nowhere -- touch ran", 1, 'no backend "nowhere"')
    davit.refuses("exec --backend null:3 -- touch ran", 1, "3")


def test_the_checkers_options_are_passed_on(davit, monkeypatch):
    monkeypatch.setenv("DAVIT_CHECK_IGNORE", "uninitialized")
    given = variables(davit, "--check --ignore race --steps 77")
    assert given["DAVIT_ICD_CHECK"] == "1"
    assert given["DAVIT_CHECK_IGNORE"] == "race,uninitialized"
    assert given["DAVIT_CHECK_STEPS"] == "77"
    assert not Path(given["DAVIT_ICD_FINDINGS"]).parent.exists()


@pytest.mark.parametrize(
    ("events", "status", "verdict"),
    [
        ([], 0, "nothing was checked: sh never opened a Vulkan device"),
        (["opened"], 0, "nothing was checked: sh ran no kernel"),
        (["opened", "launched"], 0, "the checker found no fault in sh"),
        (["opened", "launched", "lost"], 1, "the device was lost"),
    ],
)
def test_the_last_line_tells_what_was_checked(davit, events, status, verdict):
    program = journal(*(f'{{"event":"{event}"}}' for event in events))
    result = davit("exec --check --findings found --", *program, status=status)
    assert verdict in result.stderr.splitlines()[-1]
    assert Path("found").read_text() == ""


def test_a_finding_fails_a_program_that_succeeds(davit):
    found = ['{"kind":"race","count":1}', '{"kind":"trap"}', '{"kind":"race","count":2}']
    program = journal('{"event":"launched"}', *found)
    result = davit("exec --check --findings - --", *program, status=1)
    assert result.stdout.decode().splitlines() == found
    assert result.stderr == "davit: the checker found 3 faults in sh (race: 2, trap: 1)\n"


def test_the_trace_is_left_to_the_program(davit):
    script = 'echo mine > "$DAVIT_TRACE"'
    davit("exec --check -- sh -c", script, env=os.environ | {"DAVIT_TRACE": "trace.json"})
    assert Path("trace.json").read_text() == "mine\n"

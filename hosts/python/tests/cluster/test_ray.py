"""davit.ray, on a local cluster of two null workers. Each map starts actors, so there are few."""

import importlib
import itertools
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import davit

ROOT = Path(__file__).resolve().parents[4]

# It reads what it writes, so an item that ran twice on one array would show.
ACCUMULATE = """
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Steps { uint steps[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
layout(binding = 2) writeonly buffer Squares { uint squares[]; };
layout(push_constant) uniform Parameters { uint scale; };
void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i >= uint(steps.length())) return;
  sums[i] += scale * steps[i];
  squares[i] = sums[i] * sums[i];
}
"""


@pytest.fixture(scope="module")
def program():
    return davit.Program.from_source(ACCUMULATE, language="glsl")


@pytest.fixture
def ray_map(cluster):
    return importlib.import_module("davit.ray").map


def make_items(count):
    random = np.random.default_rng(8)
    for scale in range(count):
        steps, sums = random.integers(1000, size=(2, random.integers(1, 300)), dtype=np.uint32)
        yield {"steps": steps, "sums": sums, "scale": scale}


def as_lists(results):
    return [(each.sums.tolist(), each.squares.tolist()) for each in results]


def on_one_device(program, count):
    return as_lists(davit.open("null").kernel(program).batch(make_items(count)))


def live_workers(ray):
    """The processes of this cluster's actors, which the test itself has started."""
    return [x["Pid"] for x in ray._private.state.actors().values() if x["State"] == "ALIVE"]


def wait_for_workers(ray, count):
    deadline = time.monotonic() + 120
    while len(workers := live_workers(ray)) != count:
        assert time.monotonic() < deadline, f"{len(workers)} workers are alive, not {count}"
        time.sleep(0.02)
    return workers


def test_the_cluster_keeps_to_this_machine(cluster):
    assert [node["NodeManagerAddress"] for node in cluster.nodes()] == ["127.0.0.1"]
    assert not cluster._private.worker.get_dashboard_url()


def test_a_batch_equals_that_of_one_device(cluster, ray_map, program, capsys):
    items = list(make_items(23))
    items[3]["steps"] = cluster.put(items[3]["steps"])
    results = list(ray_map(program, items, workers=2, chunk_size=4))
    assert as_lists(results) == on_one_device(program, 23)
    assert all(each.sums.flags.writeable for each in results)
    assert items[1]["sums"].tolist() == list(make_items(2))[1]["sums"].tolist()
    assert "23/23" in capsys.readouterr().err
    wait_for_workers(cluster, 0)


def test_a_killed_worker_changes_no_result_and_little_is_in_flight(cluster, ray_map, program):
    results = []

    def items():
        for number, item in enumerate(make_items(30)):
            assert number - len(results) <= 4
            if number == 10:
                victim, _ = wait_for_workers(cluster, 2)
                os.kill(victim, signal.SIGKILL)
            yield item

    results += ray_map(program, items(), workers=2, progress=False)  # Grows with each result.
    assert as_lists(results) == on_one_device(program, 30)
    assert sum(x["NumRestarts"] for x in cluster._private.state.actors().values()) == 1


def test_a_worker_that_dies_too_often_ends_the_map(cluster, ray_map, program):
    wait_for_workers(cluster, 0)
    results = ray_map(program, make_items(10), retries=0, progress=False)
    next(results)
    (victim,) = wait_for_workers(cluster, 1)
    os.kill(victim, signal.SIGKILL)
    with pytest.raises(cluster.exceptions.RayActorError, match=r"^item [12]: its worker died"):
        list(results)


def test_an_error_keeps_its_type_and_follows_the_results_before_it(ray_map, program):
    items = list(make_items(9))
    items[6]["steps"] = items[6]["steps"].astype(np.float64)
    results = ray_map(program, items, chunk_size=4, progress=False)
    assert as_lists(itertools.islice(results, 6)) == on_one_device(program, 6)
    with pytest.raises(TypeError, match=r"^item 6: .*steps") as caught:
        next(results)
    assert caught.type is TypeError


def test_a_generator_may_refill_its_array_and_its_error_comes_last(ray_map, tmp_path):
    def items():
        steps = np.zeros(1, np.uint32)
        for steps[0] in range(5):
            yield {"steps": memoryview(steps), "sums": np.zeros(1, np.uint32), "scale": 1}
        raise EOFError

    path = tmp_path / "k.comp"
    path.write_text(ACCUMULATE.replace("scale *", "FACTOR *"))
    results = ray_map(path, items(), chunk_size=3, defines={"FACTOR": 2}, progress=False)
    assert next(results).sums[0] == 0
    with pytest.raises(ValueError, match="unfinished maps hold 1 of the cluster's 2 CPUs"):
        next(ray_map(path, [], workers=2, defines={"FACTOR": 2}))
    assert [next(results).sums[0] for _ in range(4)] == [2, 4, 6, 8]
    with pytest.raises(EOFError):
        next(results)


def test_an_item_that_cannot_be_sent_is_named(ray_map, program, device):
    for item in ([1], {"steps": device.buffer(4)}, {"steps": device}):
        with pytest.raises(TypeError, match=r"^item 0: "):
            next(ray_map(program, [item], progress=False))
    assert list(ray_map(program, [], workers=2, progress=False)) == []


def test_an_error_that_cannot_name_its_item_is_quoted(cluster):
    prefixed = importlib.import_module("davit.ray")._prefixed
    failed = cluster.exceptions.RayTaskError("load", "gone", KeyError("k")).as_instanceof_cause()
    for error in (failed, FileNotFoundError(2, "gone")):
        message = str(pickle.loads(pickle.dumps(prefixed(error, 3))))
        assert message.startswith("item 3: ")
        assert "gone" in message


def test_the_checkers_findings_come_back(ray_map, program):
    steps = np.ones(8, np.uint32)
    items = [{"steps": steps, "sums": steps[:length].copy(), "scale": 1} for length in (8, 5, 8)]
    with pytest.raises(davit.CheckError, match=r"^item 1: ") as caught:
        list(ray_map(program, items, over={"count": 8}, check=True, chunk_size=3, progress=False))
    assert caught.value.code == davit.Code.FAILED_PRECONDITION
    assert caught.value.findings[0].variable == "sums"


def test_a_kernel_that_does_not_compile_raises_its_own_error(ray_map, program):
    with pytest.raises(davit.Error, match="absent"):
        list(ray_map(program, make_items(1), entry_point="absent", progress=False))


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"workers": 3}, ValueError, "3 are needed, but the Ray cluster has 2"),
        ({"workers": 0}, ValueError, "workers is 0"),
        ({"backend": "cuda"}, ValueError, "needs a GPU"),
        ({"backend": "cuda:1"}, ValueError, "Ray assigns the GPUs"),
        ({"chunk_size": 1.5}, TypeError, "chunk_size must be an int"),
        ({"retries": -1}, ValueError, "retries is -1"),
        ({"items": {"scale": 1}}, TypeError, r"pass \[items\]"),
        ({"items": 3}, TypeError, "items must be an iterable"),
        ({"chunksize": 4}, TypeError, "map has no option 'chunksize'"),
        ({"over": {"queue": None}}, TypeError, "over has no option 'queue'"),
        ({"over": 256}, TypeError, "over must be a dict"),
        ({"links": "a.cu"}, TypeError, "links must be a list"),
        ({"defines": ["A"]}, TypeError, "already compiled"),
        ({"check": "yes"}, TypeError, "check must be a bool"),
        ({"backend": Path("null")}, TypeError, "backend must be a name"),
    ],
)
def test_bad_options_are_refused_at_once(ray_map, program, options, kind, message):
    with pytest.raises(kind, match=message):
        ray_map(program, **{"items": [], **options})


@pytest.mark.parametrize(
    ("backend", "assigned", "visible", "ordinal"),
    [
        ("cuda", "3", "3", 0),
        ("cuda", "3", "1,3", 1),
        ("cuda", "GPU-b", "GPU-a,GPU-b", 1),
        ("cuda", "1", "", 1),
        ("vulkan", "3", "3", 3),
        ("null", "3", "3", None),
    ],
)
def test_a_worker_takes_the_gpu_that_ray_assigned(
    cluster, monkeypatch, backend, assigned, visible, ordinal
):
    context = SimpleNamespace(get_accelerator_ids=lambda: {"GPU": [assigned]})
    monkeypatch.setattr(cluster, "get_runtime_context", lambda: context)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert importlib.import_module("davit.ray")._assigned_ordinal(backend) == ordinal


def test_the_manuals_example_runs(cluster, monkeypatch, capsys):
    code = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/ray.md").read_text())[0]
    monkeypatch.setattr(cluster, "init", lambda: None)
    monkeypatch.chdir(ROOT)
    exec(code, {})
    (expected,) = re.findall(r"# prints: (.*)", code)
    assert expected in capsys.readouterr().out.splitlines()


def test_without_ray_only_its_module_is_missing():
    script = "import sys; sys.modules['ray'] = None; import davit; print('fine'); import davit.ray"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert result.stdout == "fine\n"
    assert "davit.ray needs ray, which is not installed" in result.stderr

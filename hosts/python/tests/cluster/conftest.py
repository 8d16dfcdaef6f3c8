"""A Ray cluster that keeps to this machine."""

import os
import tempfile

import pytest

# Ray reads these as it is imported, and its processes inherit them.
os.environ.update(
    # It takes 127.0.0.1, and does not open a socket towards a public address to learn its own.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_enable_metrics_collection="0",
    # A machine that is short of memory must not cost a worker its life.
    RAY_memory_monitor_refresh_ms="0",
)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    ray = pytest.importorskip("ray", reason="needs Ray; run tools/setup")
    home = tmp_path_factory.mktemp("home")
    # Without this file, Ray asks the clouds' metadata addresses where it is, statistics or not.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    # Ray's sockets go here, and $TMPDIR may be too long for their paths.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/tmp") as folder:
        patch.setenv("HOME", str(home))
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # Looking for one would ask a metadata address too.
            object_store_memory=80 << 20,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        yield ray
        ray.shutdown()

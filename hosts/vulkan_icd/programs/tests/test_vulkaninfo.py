import json
import re
import shutil

import pytest

pytestmark = pytest.mark.skipif(
    shutil.which("vulkaninfo") is None, reason="vulkaninfo is not installed; run tools/setup"
)


def test_the_summary_names_davit_alone(on_davit):
    (name,) = re.findall(r"deviceName += (.*)", on_davit("vulkaninfo", "--summary").stdout)
    assert "Davit" in name


def test_the_text_has_one_queue_family_which_cannot_draw(on_davit):
    text = on_davit("vulkaninfo", "--text", "--show-formats").stdout
    assert re.findall(r"queueFlags += (.*)", text) == ["QUEUE_COMPUTE | QUEUE_TRANSFER"]
    assert "MEMORY_PROPERTY_HOST_COHERENT_BIT" in text


def test_the_profile_has_the_features_and_limits(on_davit, tmp_path):
    on_davit("vulkaninfo", "--json", "--output", "profile.json")
    device = json.loads((tmp_path / "profile.json").read_text())["capabilities"]["device"]
    properties = device["properties"]["VkPhysicalDeviceProperties"]
    assert "Davit" in properties["deviceName"]
    assert properties["limits"]["maxComputeWorkGroupInvocations"] >= 128
    assert device["features"]["VkPhysicalDeviceVulkan12Features"]["timelineSemaphore"]
    assert not device["features"]["VkPhysicalDeviceFeatures"]["geometryShader"]
    assert "VK_KHR_push_descriptor" in device["extensions"]

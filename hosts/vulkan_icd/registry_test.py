"""Compares the driver's tables with Khronos's registry, for all that the registry knows."""

import re
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).parent
REGISTRY = Path("/usr/share/vulkan/registry/vk.xml")
SKIPPED = 77


def commands_of(part: ElementTree.Element) -> set[str]:
    """Those that need no other extension."""
    return {
        command.attrib["name"]
        for block in part.findall("require")
        if not re.search(r"VK_[A-Z]+_[a-z]", block.get("extension", block.get("depends", "")))
        for command in block.findall("command")
    }


class Tables(unittest.TestCase):
    registry: ElementTree.Element
    offered: dict[str, ElementTree.Element]
    commands = (HERE / "commands.inc").read_text()

    @classmethod
    def setUpClass(cls) -> None:
        cls.registry = ElementTree.parse(REGISTRY).getroot()
        source = "".join((HERE / "instance" / x).read_text() for x in ("offer.cc", "instance.cc"))
        macros = {f"VK_{x}_EXTENSION_NAME" for x in re.findall(r"DAVIT_OFFER\((\w+)\)", source)}
        cls.offered = {
            extension.attrib["name"]: extension
            for extension in cls.registry.iterfind("extensions/extension")
            if extension.get("supported") != "disabled"
            and any(enum.get("name") in macros for enum in extension.iter("enum"))
        }

    def test_each_version_has_just_its_commands(self) -> None:
        for minor in range(3):
            parts = self.registry.findall(f"feature[@number='1.{minor}']")
            wanted = {x for p in parts if p.get("api") != "vulkansc" for x in commands_of(p)}
            listed = re.findall(rf"DAVIT_CORE\w*\({minor}, (\w+)\)", self.commands)
            self.assertCountEqual([f"vk{name}" for name in listed], wanted)

    def test_each_extension_has_its_commands(self) -> None:
        self.assertGreater(len(self.offered), 40)
        for name, extension in self.offered.items():
            listed = re.findall(rf'\("{name}", (\w+), "(\w*)"\)', self.commands)
            missing = commands_of(extension) - {f"vk{command}{tag}" for command, tag in listed}
            self.assertFalse(missing, name)

    def test_what_an_extension_requires_is_offered(self) -> None:
        for name, extension in self.offered.items():
            required = set(re.findall(r"\w+", extension.get("requires", "")))
            self.assertLessEqual(required, set(self.offered), name)

    def test_feature_structures_list_their_members_in_order(self) -> None:
        source = (HERE / "instance/feature_structures.cc").read_text()
        listed = {
            f"VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_{kind}": re.findall(r"\w+", members)
            for kind, members in re.findall(r'DAVIT_STRUCTURE\(\s*(\w+),\s*("[^)]*)\)', source)
        }
        compared = 0
        for structure in self.registry.iterfind("types/type[@category='struct']"):
            members = structure.findall("member")
            kind = members[0].get("values") if members else None
            if structure.get("name") == "VkPhysicalDeviceFeatures":
                kind = "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2"
            flags = [x.findtext("name") for x in members if x.findtext("type") == "VkBool32"]
            if kind in listed and flags:
                self.assertEqual(listed[kind], flags)
                compared += 1
        self.assertGreater(compared, 30)


if __name__ == "__main__":
    if not REGISTRY.exists():
        print(f"needs {REGISTRY}, from libvulkan-dev")
        sys.exit(SKIPPED)
    unittest.main()

#!/usr/bin/env python3
"""Compares a small convolutional network on ncnn's Vulkan path and on its CPU path.

Run it under `davit exec`. It prints a line for each result, and exits with 1 if any differs.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import ncnn
import numpy as np

from ggml_graphs.values import Array, normalised_error

# The normalised mean squared error allowed against the CPU's fp32. An fp16 rounding costs about
# 4e-8, and ncnn's default also sums in fp16.
BOUNDS = {"fp32": 1e-10, "fp16-storage": 1e-5, "default": 1e-4}
INPUT_SHAPE = (3, 30, 34)
COMPARED = ("wide", "sum", "scores", "softmax")


class Network:
    """The text of ncnn's .param format, and the bytes of its weights."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(1)
        self._lines = ["Input image 0 1 image"]
        self._last = "image"
        self.weights = b""

    def add(self, kind: str, name: str, settings: str = "", also_reads: str = "") -> None:
        inputs = [self._last, *also_reads.split()]
        self._lines.append(f"{kind} {name} {len(inputs)} 1 {' '.join(inputs)} {name} {settings}")
        self._last = name

    def fork(self, branch: str) -> None:
        self._lines.append(f"Split {branch} 1 2 {self._last} {branch} {branch}_trunk")
        self._last = f"{branch}_trunk"

    def _add_weights(self, outputs: int, inputs: int) -> int:
        weights = self._random.normal(0, math.sqrt(2 / inputs), outputs * inputs)
        biases = self._random.normal(0, 0.1, outputs)
        f32_tag = bytes(4)
        self.weights += f32_tag + np.concatenate([weights, biases]).astype(np.float32).tobytes()
        return outputs * inputs

    def convolve(
        self, name: str, inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
    ) -> None:
        count = self._add_weights(outputs, inputs // groups * size * size)
        settings = f"0={outputs} 1={size} 3={stride} 4={size // 2} 5=1 6={count}"
        if groups == 1:
            self.add("Convolution", name, settings)
        else:
            self.add("ConvolutionDepthWise", name, f"{settings} 7={groups}")

    def connect(self, name: str, inputs: int, outputs: int) -> None:
        self.add("InnerProduct", name, f"0={outputs} 1=1 2={self._add_weights(outputs, inputs)}")

    def text(self) -> str:
        blobs = sum(int(line.split()[3]) for line in self._lines)
        return "\n".join(["7767517", f"{len(self._lines)} {blobs}", *self._lines, ""])


def classifier() -> Network:
    """ncnn takes its direct, Winograd and matrix kernels for these convolutions."""
    network = Network()
    network.convolve("stem", INPUT_SHAPE[0], 16, 3)
    network.add("ReLU", "relu")
    network.add("Pooling", "largest", "0=0 1=2 2=2")
    network.convolve("wide", 16, 32, 3)
    network.fork("shortcut")
    network.convolve("depthwise", 32, 32, 3, groups=32)
    network.add("Swish", "swish")
    network.convolve("pointwise", 32, 32, 1)
    network.add("BinaryOp", "sum", "0=0", also_reads="shortcut")
    network.convolve("strided", 32, 24, 3, stride=2)
    network.add("Pooling", "mean", "0=1 4=1")
    network.connect("scores", 24, 10)
    network.add("Softmax", "softmax", "0=0 1=1")
    return network


def infer(mode: str, on_vulkan: bool, image: Array) -> list[Array]:
    net = ncnn.Net()
    net.opt.use_vulkan_compute = on_vulkan
    net.opt.lightmode = False
    net.opt.num_threads = 1
    if mode != "default":
        net.opt.use_fp16_arithmetic = False
    if mode == "fp32":
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = False
    network = classifier()
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "weights.bin")
        weights.write_bytes(network.weights)
        if net.load_param_mem(network.text()) != 0 or net.load_model(str(weights)) != 0:
            sys.exit("compare_ncnn: ncnn could not load the network")
    # ncnn falls back to the CPU without a word, for a network or for one layer.
    if on_vulkan and not net.opt.use_vulkan_compute:
        sys.exit("compare_ncnn: ncnn would run the network on the CPU")
    if on_vulkan and (left := [layer.name for layer in net.layers() if not layer.support_vulkan]):
        sys.exit(f"compare_ncnn: ncnn would run {', '.join(left)} on the CPU")
    results = []
    with net.create_extractor() as extractor:
        extractor.input("image", ncnn.Mat(image).clone())
        for name in COMPARED:
            status, result = extractor.extract(name)
            if status != 0:
                sys.exit(f"compare_ncnn: computing {name} gave the status {status}")
            results.append(np.array(result))
    net.clear()
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=BOUNDS, action="append", help="by default, all")
    parser.add_argument("--device", default="Davit", help="text that the device's name must hold")
    options = parser.parse_args()
    if ncnn.get_gpu_count() == 0:
        sys.exit("compare_ncnn: ncnn finds no Vulkan device")
    device = ncnn.get_gpu_info(ncnn.get_default_gpu_index()).device_name()
    if options.device not in device:
        sys.exit(f"compare_ncnn: the device is {device}. Run under `davit exec`, or give --device.")
    image = np.random.default_rng(2).uniform(-1, 1, INPUT_SHAPE).astype(np.float32)
    expected = infer("fp32", on_vulkan=False, image=image)
    verdicts = []
    for mode in options.mode or BOUNDS:
        found = infer(mode, on_vulkan=True, image=image)
        for name, one, other in zip(COMPARED, found, expected, strict=True):
            error = normalised_error([one], [other])
            verdicts.append(error <= BOUNDS[mode])
            word = "ok" if verdicts[-1] else "FAILED"
            print(f"{word:6} {mode:12} {name:8} error {error:.1e}, bound {BOUNDS[mode]:.0e}")
    print(f"{verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

# shellcheck shell=bash
mkdir include
cp "$KERNELS/scan.cuh" include
echo '#include <scan.cuh>' >scan.cu

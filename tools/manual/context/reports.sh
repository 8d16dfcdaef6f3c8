# shellcheck shell=bash
cp "$KERNELS/axpy.cu" scan.cu
cp examples/prefix_sum.comp scan.comp

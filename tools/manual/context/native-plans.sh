# shellcheck shell=bash
cp "$KERNELS/axpy.cu" .

# shellcheck shell=bash
mkdir kernels
cp "$KERNELS"/{increment,relax}.comp kernels

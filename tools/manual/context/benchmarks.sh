# shellcheck shell=bash
ln -s "${BUILD:-absent}" build

# shellcheck shell=bash
ln -s "${BUILD:-absent}" build
printf '1 2\n3 2\n7 8\n' | gzip >graph.txt.gz

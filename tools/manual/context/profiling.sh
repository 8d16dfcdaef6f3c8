# shellcheck shell=bash
echo 'davit run examples/histogram.comp --in data=LICENSE' >host
chmod +x host

# shellcheck shell=bash
cp examples/saxpy.comp .
arrays {x,y}'=ones(1000, float32)'

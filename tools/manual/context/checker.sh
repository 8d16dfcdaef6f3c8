# shellcheck shell=bash
arrays 'x=ones(256, float32)'

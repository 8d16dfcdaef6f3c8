# shellcheck shell=bash
mkdir more_cases
cp kernel.amber more_cases
cc -shared -fPIC -pthread -I"$TREE/include" examples/plugin/plugin.c -o libdavit_mine.so

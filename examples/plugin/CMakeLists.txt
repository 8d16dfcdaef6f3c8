# Builds the plugin against an installed Davit, and checks it with the conformance suite:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=/opt/davit && cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.16)
project(davit_example C)

find_package(Davit 0.1 REQUIRED COMPONENTS conformance)
find_package(Threads REQUIRED)

add_library(davit_example MODULE plugin.c)
set_target_properties(davit_example PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(davit_example PRIVATE davit::headers Threads::Threads)

enable_testing()
add_test(NAME conformance COMMAND davit::conformance --backend $<TARGET_FILE:davit_example>)

# cmake -B build -DCMAKE_PREFIX_PATH=/opt/davit && cmake --build build && build/square

cmake_minimum_required(VERSION 3.16)
project(square C)

find_package(Davit 0.1 REQUIRED)
add_executable(square square.c)
target_link_libraries(square PRIVATE davit::davit)

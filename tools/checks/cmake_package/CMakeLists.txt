# What the examples leave out of the CMake package: versions, components, C++ and the tools.

cmake_minimum_required(VERSION 3.19)
project(package_test CXX)

function(expect outcome)
  set(found_by ${Davit_DIR})
  find_package(Davit ${ARGN} QUIET)
  # A refusal forgets the folder.
  set(Davit_DIR ${found_by} CACHE PATH "" FORCE)
  if((Davit_FOUND AND outcome STREQUAL refused) OR (NOT Davit_FOUND AND outcome STREQUAL found))
    message(SEND_ERROR "find_package(Davit ${ARGN}) should be ${outcome}.")
  endif()
endfunction()

find_package(davit REQUIRED)
find_package(Davit REQUIRED)
set(major ${Davit_VERSION_MAJOR})
set(minor ${Davit_VERSION_MINOR})
math(EXPR next_major "${major} + 1")
math(EXPR next_patch "${Davit_VERSION_PATCH} + 1")

expect(found ${Davit_VERSION} EXACT)
expect(found ${major}.${minor})
expect(found 0.0.1...${Davit_VERSION})
expect(found 0.0.1...<${next_major})
expect(found 0.0.1)
expect(refused 0.0.1 EXACT)
expect(refused 0.0.1...<${Davit_VERSION})
expect(refused ${major}.${minor}.${next_patch})
expect(refused ${next_major})
expect(found COMPONENTS null command conformance differential OPTIONAL_COMPONENTS abacus)
expect(refused COMPONENTS null abacus)

if(NOT EXISTS "${Davit_PLUGIN_DIR}/libdavit_null.so")
  message(SEND_ERROR "There is no plugin in ${Davit_PLUGIN_DIR}.")
endif()

# The target raises it.
set(CMAKE_CXX_STANDARD 17)
add_executable(saxpy saxpy.cc)
target_link_libraries(saxpy PRIVATE davit::davit)

add_custom_target(plan ALL
  COMMAND ${CMAKE_COMMAND} -E env DAVIT_CACHE_DIR=off
          $<TARGET_FILE:davit::command> plan ${CMAKE_SOURCE_DIR}/saxpy.comp
  VERBATIM)

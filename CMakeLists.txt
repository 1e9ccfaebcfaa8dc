cmake_minimum_required(VERSION 3.21)
project(carom VERSION 0.1.0 DESCRIPTION "Exact rigid-particle physics" LANGUAGES CXX)

option(CAROM_FILES "Build the layers that read, run and check scene files" ${PROJECT_IS_TOP_LEVEL})
option(CAROM_APP "Build the carom command" ${PROJECT_IS_TOP_LEVEL})
option(CAROM_TESTS "Build the tests and benchmarks" OFF)
option(CAROM_WERROR "Treat compiler warnings in the source as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/layer.cmake)
include(cmake/simd.cmake)

# Each layer may use only those before it.
add_subdirectory(src/carom/math)
add_subdirectory(src/carom/parallel)
add_subdirectory(src/carom/collision)
add_subdirectory(src/carom/sim)
if(CAROM_FILES OR CAROM_APP OR CAROM_TESTS)
    add_subdirectory(src/carom/io)
    add_subdirectory(src/carom/run)
endif()
if(CAROM_APP)
    add_subdirectory(src/carom/app EXCLUDE_FROM_ALL)
endif()

if(CAROM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

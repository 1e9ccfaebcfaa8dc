# One Google Benchmark program from every .cpp file here: cmake --build build --target carom_bench
find_package(benchmark REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(carom_bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(carom_bench PRIVATE carom_check benchmark::benchmark_main)
carom_warnings(carom_bench)

# Each .cpp file is the libFuzzer program carom_fuzz_NAME, which scripts/fuzz builds with Clang.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(carom_fuzz_${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(carom_fuzz_${name} PRIVATE ..)
    target_link_libraries(carom_fuzz_${name} PRIVATE carom_run)
    target_link_options(carom_fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(carom ${sources})
set_target_properties(carom PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_package(CLI11 REQUIRED)
target_link_libraries(carom PRIVATE carom_run CLI11::CLI11)
target_compile_definitions(carom PRIVATE CAROM_VERSION="${PROJECT_VERSION}")
carom_warnings(carom)
# Optimising the option parser would take longer than compiling a whole layer, and gain nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

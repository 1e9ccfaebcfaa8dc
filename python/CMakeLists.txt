find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE carom_run)
target_compile_definitions(_core PRIVATE CAROM_VERSION="${PROJECT_VERSION}")
# Calls within the library stay direct, as they are in the command.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
carom_target(_core)
# The linter goes by the exported commands, and nanobind's own sources are not ours to lint.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

if(SKBUILD)
    install(TARGETS _core DESTINATION carom COMPONENT wheel)
    install(PROGRAMS $<TARGET_FILE:carom> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenes DESTINATION carom COMPONENT wheel PATTERN *.py EXCLUDE)
endif()

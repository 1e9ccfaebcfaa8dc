carom_layer(run)
target_link_libraries(carom_run PUBLIC carom_io)
set_source_files_properties(src/recorder.cpp PROPERTIES COMPILE_DEFINITIONS CAROM_VERSION="${PROJECT_VERSION}")

carom_layer(check)
target_link_libraries(carom_check PUBLIC carom_run PRIVATE PkgConfig::carom_io_packages)

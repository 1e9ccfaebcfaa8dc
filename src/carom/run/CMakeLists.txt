carom_layer(run)
target_link_libraries(carom_run PUBLIC carom_io)

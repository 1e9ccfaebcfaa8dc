carom_layer(collision)
target_link_libraries(carom_collision PUBLIC carom_parallel)
carom_simd(collision)

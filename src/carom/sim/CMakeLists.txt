find_package(fmt REQUIRED)

carom_layer(sim)
target_link_libraries(carom_sim PUBLIC carom_collision PRIVATE fmt::fmt)
add_library(carom::carom ALIAS carom_sim)
carom_simd(sim cpu/simd)

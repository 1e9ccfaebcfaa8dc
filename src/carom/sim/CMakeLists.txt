find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

carom_layer(sim)
target_link_libraries(carom_sim PUBLIC carom_collision PRIVATE fmt::fmt TBB::tbb)
add_library(carom::carom ALIAS carom_sim)

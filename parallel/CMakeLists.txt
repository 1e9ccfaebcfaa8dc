find_package(TBB REQUIRED)

carom_layer(parallel)
target_link_libraries(carom_parallel PRIVATE TBB::tbb)

# The tests of the workers play a host that uses TBB itself.
find_package(TBB REQUIRED)
target_link_libraries(carom_sim_tests PRIVATE TBB::tbb)

find_package(fmt REQUIRED)

carom_layer(sim)
target_link_libraries(carom_sim PUBLIC carom_collision PRIVATE fmt::fmt)
add_library(carom::carom ALIAS carom_sim)
carom_simd(sim)
# Pairing up a vector's x and y makes loads that straddle earlier stores, which stall. Neither flag changes a result.
target_compile_options(carom_sim PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-tree-slp-vectorize -fno-trapping-math>)
if(CAROM_CUDA)
    carom_cuda(sim src/ballistic/cuda/gpu.cu)
    set_source_files_properties(src/ballistic/cuda/emulator.cpp PROPERTIES COMPILE_DEFINITIONS CAROM_CUDA)
endif()

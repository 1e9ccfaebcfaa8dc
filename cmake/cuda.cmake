# The CUDA back end is on by default where nvcc is found, unless carom is part of another project.
if(NOT DEFINED CAROM_CUDA AND PROJECT_IS_TOP_LEVEL)
    include(CheckLanguage)
    check_language(CUDA)
endif()
set(found_nvcc OFF)
if(CMAKE_CUDA_COMPILER AND PROJECT_IS_TOP_LEVEL)
    set(found_nvcc ON)
endif()
option(CAROM_CUDA "Build the CUDA back end, which needs nvcc" ${found_nvcc})

if(CAROM_CUDA)
    # Machine code for Hopper, and PTX that the driver compiles for later GPUs.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to compile for")
    endif()
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
endif()

# Adds a .cu file to the layer NAME. The runtime is linked statically, so a program starts without a driver.
function(carom_cuda name source)
    set(objects carom_${name}_cuda)
    add_library(${objects} OBJECT ${source})
    # Doubles round as on a CPU, with no fused multiply-add. Floats only cull, so theirs may be quick and rough.
    target_compile_options(${objects} PRIVATE -std=c++20 --expt-relaxed-constexpr
        --fmad=false --prec-div=false --prec-sqrt=false
        -Xcompiler=-ffp-contract=off,-Wall,-Wextra $<$<BOOL:${CAROM_WERROR}>:--Werror=all-warnings>)
    carom_part_of(${name} ${objects})
    target_link_libraries(carom_${name} INTERFACE $<LINK_ONLY:CUDA::cudart_static>)
endfunction()

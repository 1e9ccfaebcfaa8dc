# CUDA 11 has no C++20. Releases 12.0 and 12.2 fail on designated initialisers and on GCC 12's std::variant.
set(carom_oldest_cuda 12.4)

# Sets RESULT to a sentence if the nvcc that CMake would use is too old, and otherwise to nothing. It asks nvcc itself,
# because CMake's own test of an old one may fail with a message that hides the cause.
function(carom_check_nvcc_version result)
    set(${result} "" PARENT_SCOPE)
    separate_arguments(named NATIVE_COMMAND "$ENV{CUDACXX}")
    find_program(nvcc NAMES ${CMAKE_CUDA_COMPILER} ${named} nvcc PATHS ENV CUDA_PATH PATH_SUFFIXES bin NO_CACHE)
    if(nvcc)
        execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE about ERROR_QUIET)
        if(about MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS carom_oldest_cuda)
            set(${result} "${nvcc} is CUDA ${CMAKE_MATCH_1}, and the back end needs ${carom_oldest_cuda} or later."
                PARENT_SCOPE)
        endif()
    endif()
endfunction()

# The back end is on by default where an nvcc can compile it, unless carom is part of another project.
set(usable_nvcc OFF)
if(NOT DEFINED CAROM_CUDA AND PROJECT_IS_TOP_LEVEL)
    carom_check_nvcc_version(too_old)
    if(too_old)
        message(NOTICE "Building without CUDA: ${too_old}")
    else()
        include(CheckLanguage)
        check_language(CUDA)
        if(CMAKE_CUDA_COMPILER)
            set(usable_nvcc ON)
        endif()
    endif()
endif()
option(CAROM_CUDA "Build the CUDA back end, which needs nvcc ${carom_oldest_cuda} or later" ${usable_nvcc})

if(CAROM_CUDA)
    carom_check_nvcc_version(too_old)
    if(too_old)
        message(FATAL_ERROR "${too_old} Name a later one in CUDACXX, or configure with -DCAROM_CUDA=OFF.")
    endif()
    # Machine code for Turing, for Ampere and Ada, and for Hopper, with PTX that the driver compiles for later GPUs.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "The GPUs to compile for")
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

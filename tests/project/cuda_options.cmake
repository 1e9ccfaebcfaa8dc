# Which nvcc turns the CUDA back end on, and for which GPUs. NVCC is the real one, if this build has one.
cmake_minimum_required(VERSION 3.21)
file(REMOVE_RECURSE ${WORK})
file(WRITE ${WORK}/CMakeLists.txt "cmake_minimum_required(VERSION 3.21)
project(probe NONE)
if(NEEDS_CXX)
    enable_language(CXX)
endif()
include(${SOURCE}/cmake/cuda.cmake)
list(JOIN CMAKE_CUDA_ARCHITECTURES \",\" gpus)
message(NOTICE \"back end \${CAROM_CUDA} for [\${gpus}]\")\n")

# Configures a new build with this compiler and any further options. Its messages must match the pattern.
function(expect_messages nvcc pattern)
    file(REMOVE_RECURSE ${WORK}/build)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=CUDAARCHS CUDACXX=${nvcc}
        ${CMAKE_COMMAND} -S ${WORK} -B ${WORK}/build ${ARGN} OUTPUT_QUIET ERROR_VARIABLE messages)
    string(REGEX REPLACE "[ \n]+" " " messages "${messages}")
    if(NOT messages MATCHES "${pattern}")
        message(SEND_ERROR "With ${nvcc} ${ARGN}, expected '${pattern}' in: ${messages}")
    endif()
endfunction()

foreach(release 11.8 12.2)
    set(old ${WORK}/nvcc-${release})
    file(WRITE ${old} "#!/bin/sh\necho 'Cuda compilation tools, release ${release}, V${release}.89'\n")
    file(CHMOD ${old} PERMISSIONS OWNER_READ OWNER_EXECUTE)
    expect_messages(${old} "without CUDA: .* is CUDA ${release}, and the back end needs 12.4 .* back end OFF")
    expect_messages(${old} "Error .* is CUDA ${release}, .* -DCAROM_CUDA=OFF" -DCAROM_CUDA=ON)
endforeach()

if(NVCC)
    expect_messages(${NVCC} "back end ON for .75-real,80-real,90.($| )" -DNEEDS_CXX=ON)
endif()

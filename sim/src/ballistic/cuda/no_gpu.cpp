// Stands in for gpu.cu in a build without CUDA.
#ifndef CAROM_CUDA

#include "carom/sim/error.hpp"
#include "sim/src/ballistic/cuda/executor.hpp"

namespace carom::engine::cuda {

std::unique_ptr<Executor> open_gpu() {
    throw Error("no CUDA in this build of carom; build it with -DCAROM_CUDA=ON, or use the device cpu");
}

}  // namespace carom::engine::cuda

#endif

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_runtime.h>

#include <string>

#include "carom/sim/error.hpp"
#include "sim/src/ballistic/cuda/executor.hpp"
#include "sim/src/ballistic/cuda/kernel.hpp"

namespace carom::engine::cuda {
namespace {

struct GpuWarp {
    static constexpr unsigned size = 32;

    unsigned lane;

    [[nodiscard]] __device__ static std::uint32_t ballot(bool condition) { return __ballot_sync(~0U, condition); }
    [[nodiscard]] __device__ static std::uint32_t sum(std::uint32_t value) {
        namespace groups = cooperative_groups;
        return groups::reduce(groups::tiled_partition<size>(groups::this_thread_block()), value,
                              groups::plus<std::uint32_t>());
    }
    __device__ static void sync() { __syncwarp(); }
};

using GpuQueue = WarpQueue<GpuWarp>;

/// More warps would hide more of the memory's latency, but leave each thread too few registers.
constexpr unsigned warps_per_processor = 16;

/// Each block is one warp, so that its queue has a constant address in shared memory.
__global__ __launch_bounds__(GpuWarp::size, warps_per_processor) void  //
    ballistic_kernel(const __grid_constant__ BallisticJob job, CandidateTriangle* candidates) {
    alignas(GpuQueue) __shared__ std::byte queue[sizeof(GpuQueue)];  // Shared memory allows no constructor.
    run_warp(job, GpuWarp{threadIdx.x}, *reinterpret_cast<GpuQueue*>(queue),
             candidates + std::size_t{blockIdx.x} * GpuQueue::most_candidates,
             blockIdx.x * GpuWarp::size + threadIdx.x);
}

constexpr unsigned block_size = 128;

template <typename Job>
__global__ void each_kernel(const __grid_constant__ Job job, std::size_t count) {
    const std::size_t index = std::size_t{blockIdx.x} * block_size + threadIdx.x;
    if (index < count) job(index);
}

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Clears the error, or the next launch would seem to have failed too.
    const std::string instead = "; use the device cpu";
    switch (status) {
        case cudaErrorInsufficientDriver:
        case cudaErrorStubLibrary:
            throw Error("no CUDA GPU can be used: NVIDIA's driver is missing, or too old for CUDA " +
                        std::to_string(CUDART_VERSION / 1000) + instead);
        case cudaErrorNoDevice:
            throw Error("no CUDA GPU was found" + instead);
        case cudaErrorNoKernelImageForDevice:
        case cudaErrorInvalidDeviceFunction:
            throw Error("no CUDA code in this build suits this GPU; build with -DCMAKE_CUDA_ARCHITECTURES=native");
        case cudaErrorMemoryAllocation:
            throw Error("the GPU has too little free memory for this scene" + instead);
        default:
            throw Error(std::string("CUDA failed: ") + cudaGetErrorString(status));
    }
}

class Gpu final : public Executor {
public:
    Gpu() {
        int device = 0, processors = 0, blocks = 0;
        check(cudaGetDevice(&device));
        check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, ballistic_kernel, GpuWarp::size, 0));
        resident_blocks_ = unsigned(processors * blocks);

        // The first launch would otherwise make room for its threads' stacks, which is slow and may fail.
        cudaFuncAttributes kernel{};
        std::size_t stack_size = 0;
        check(cudaFuncGetAttributes(&kernel, ballistic_kernel));
        check(cudaDeviceGetLimit(&stack_size, cudaLimitStackSize));
        if (stack_size < kernel.localSizeBytes) check(cudaDeviceSetLimit(cudaLimitStackSize, kernel.localSizeBytes));
    }

    std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
        std::byte* memory = nullptr;
        check(cudaMalloc(&memory, bytes));
        return {memory, cudaFree};
    }

    void copy(void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    }
    void clear(void* memory, std::size_t bytes) override { check(cudaMemsetAsync(memory, 0, bytes)); }

    void launch(const BallisticJob& job, const Workers& /*workers*/) override {
        const auto blocks = unsigned(std::min<std::size_t>(job.particles.size / GpuWarp::size + 1, resident_blocks_));
        ballistic_kernel<<<blocks, GpuWarp::size>>>(
            job, candidates_.reserve(*this, std::size_t{blocks} * GpuQueue::most_candidates));
        check(cudaGetLastError());
    }

    void launch(const IndexJob& job, std::size_t count) override {
        if (count == 0) return;
        const auto blocks = unsigned((count + block_size - 1) / block_size);
        std::visit([&](const auto& each) { each_kernel<<<blocks, block_size>>>(each, count); }, job);
        check(cudaGetLastError());
    }

private:
    unsigned resident_blocks_ = 0;
    Array<CandidateTriangle> candidates_;
};

}  // namespace

std::unique_ptr<Executor> open_gpu() { return std::make_unique<Gpu>(); }

}  // namespace carom::engine::cuda

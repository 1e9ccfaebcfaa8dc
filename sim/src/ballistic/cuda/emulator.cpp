// The executor that every build has, and the refusal of a build without CUDA.
#include "carom/sim/error.hpp"
#include "sim/src/ballistic/cuda/executor.hpp"
#include "sim/src/ballistic/cuda/kernel.hpp"

namespace carom::engine::cuda {
namespace {

struct SingleThread {
    static constexpr unsigned size = 1, lane = 0;

    [[nodiscard]] static std::uint32_t ballot(bool condition) { return condition ? 1 : 0; }
    [[nodiscard]] static std::uint32_t sum(std::uint32_t value) { return value; }
    static void sync() {}
};

}  // namespace

std::shared_ptr<std::byte> Emulator::allocate(std::size_t bytes) {
    constexpr std::align_val_t alignment{64};
    auto* memory = static_cast<std::byte*>(::operator new(bytes, alignment));
    std::memset(memory, 0xff, bytes);  // A GPU's fresh memory is not zero either.
    return {memory, [](std::byte* freed) { ::operator delete(freed, alignment); }};
}

void Emulator::copy(void* to, const void* from, std::size_t bytes) {
    if (bytes > 0) std::memcpy(to, from, bytes);
}

void Emulator::launch(const BallisticJob& job, const Workers& workers) {
    workers.for_each(std::min<std::size_t>(workers.count(), job.particles.size / 64 + 1), [&](std::size_t thread) {
        WarpQueue<SingleThread> queue;
        CandidateTriangle candidates[WarpQueue<SingleThread>::most_candidates];
        run_warp(job, SingleThread{}, queue, candidates, std::uint32_t(thread));
    });
}

void Emulator::launch(const IndexJob& job, std::size_t count) {
    const auto run = [&](const auto& each) {
        for (std::size_t index = 0; index < count; ++index) each(index);
    };
    std::visit(run, job);
}

#ifndef CAROM_CUDA
std::unique_ptr<Executor> open_gpu() {
    throw Error("no CUDA in this build of carom; build it with -DCAROM_CUDA=ON, or use the device cpu");
}
#endif

}  // namespace carom::engine::cuda

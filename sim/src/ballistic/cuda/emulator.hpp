#pragma once

#include "sim/src/ballistic/cuda/executor.hpp"

namespace carom::engine::cuda {

/// Runs the GPU's kernels on the CPU's threads, in memory of their own. Each thread is a warp by itself.
class Emulator : public Executor {
public:
    std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
    void copy(void* to, const void* from, std::size_t bytes) override;
    void clear(void* memory, std::size_t bytes) override;

    void launch(const BallisticJob& job, const Workers& workers) override;
    void launch(const MoveJob& job, std::size_t count) override;
    void launch(const CollectJob& job, std::size_t count) override;
    std::size_t select(const SlotFilter& filter, std::uint32_t first, std::uint32_t end, std::uint32_t* slots) override;
};

}  // namespace carom::engine::cuda

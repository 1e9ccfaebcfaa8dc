#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "sim/src/ballistic/cuda/jobs.hpp"

namespace carom::engine::cuda {

/// Memory and launches, on a GPU or in the emulator. Calls take effect in order, and throw `Error` if they fail.
class Executor {
public:
    virtual ~Executor() = default;

    /// Aligned for any type.
    [[nodiscard]] virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;
    /// Copies to, from or within the device. The host's memory may be reused once this returns.
    virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
    virtual void clear(void* memory, std::size_t bytes) = 0;

    virtual void launch(const BallisticJob& job, const Workers& workers) = 0;
    virtual void launch(const IndexJob& job, std::size_t count) = 0;

    template <typename Item>
    [[nodiscard]] Item read(const Item* item) {
        Item value;
        copy(&value, item, sizeof value);
        return value;
    }
};

/// Runs the GPU's kernels on the CPU's threads, in memory of their own. Each thread is a warp by itself.
class Emulator : public Executor {
public:
    std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
    void copy(void* to, const void* from, std::size_t bytes) override;
    void clear(void* memory, std::size_t bytes) override { std::memset(memory, 0, bytes); }

    void launch(const BallisticJob& job, const Workers& workers) override;
    void launch(const IndexJob& job, std::size_t count) override;
};

/// Throws `Error`, with the reason, if this build or this machine has no GPU.
[[nodiscard]] std::unique_ptr<Executor> open_gpu();

/// Memory for items on a device.
template <typename Item>
class Array {
public:
    [[nodiscard]] Item* data() const { return reinterpret_cast<Item*>(memory_.get()); }
    [[nodiscard]] std::size_t capacity() const { return capacity_; }

    /// If it has to grow, its contents are lost.
    Item* reserve(Executor& executor, std::size_t count) {
        if (count > capacity_) {
            const std::size_t roomy = capacity_ > 0 ? count + count / 4 : count;
            *this = {};
            memory_ = executor.allocate(roomy * sizeof(Item));
            capacity_ = roomy;
        }
        return data();
    }

    /// Appends the first `count` items to a vector on the host.
    void append_to(Executor& executor, std::vector<Item>& items, std::size_t count) const {
        if (count == 0) return;
        items.resize(items.size() + count);
        executor.copy(&items[items.size() - count], data(), count * sizeof(Item));
    }

private:
    std::shared_ptr<std::byte> memory_;
    std::size_t capacity_ = 0;
};

}  // namespace carom::engine::cuda

#pragma once

#include "sim/src/ballistic/cuda/executor.hpp"

namespace carom::engine::cuda {

/// A world's particles on a device. They stay there until the host asks for them.
class DeviceParticles final : public DeviceCopy {
public:
    explicit DeviceParticles(Executor& executor) : executor_(executor) {}

    /// Sends those of the particles that are new, or all if the host may have changed any.
    void borrow(Particles& particles);
    [[nodiscard]] const ParticlesView& view() const { return view_; }

    /// Keeps a copy for `restore` to go back to.
    void save();
    void restore();
    /// Fills the slots of the `count` particles that are gone from the end.
    void close_gaps(std::size_t count);

    void fetch(const ParticlesView& home) const override;

private:
    void grow(std::size_t capacity);
    void copy_slots(const ParticlesView& to, const ParticlesView& from, std::size_t first, std::size_t end) const;

    Executor& executor_;
    Array<std::byte> columns_, saved_;
    Array<std::uint32_t> moves_;
    ParticlesView view_{};
    std::size_t capacity_ = 0;
};

}  // namespace carom::engine::cuda

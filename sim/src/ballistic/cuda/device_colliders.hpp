#pragma once

#include <utility>

#include "sim/src/ballistic/cuda/executor.hpp"
#include "sim/src/colliders/collision_world.hpp"

// The colliders on a device. Geometry is sent once, and what changes with time is sent in one copy for each launch.
namespace carom::engine::cuda {

/// Arrays that are laid out on the host as they will lie on a device, and sent together.
class UploadBuffer {
public:
    /// `pack(upload)` adds the arrays. It is called a second time if the device's memory has to grow.
    template <typename Pack>
    void send(Executor& executor, const Pack& pack) {
        pack(*this);
        if (bytes_.size() > memory_.capacity()) {
            const std::size_t size = bytes_.size();
            bytes_.clear();
            memory_.reserve(executor, size);
            pack(*this);
        }
        const std::vector<std::byte> sent = std::exchange(bytes_, {});
        executor.copy(memory_.data(), sent.data(), sent.size());
    }

    /// Returns where the items will be on the device.
    template <typename Item>
    [[nodiscard]] std::span<const Item> add(std::span<const Item> items) {
        static_assert(std::is_trivially_copyable_v<Item>);
        if (items.empty()) return {};
        const std::size_t start = (bytes_.size() + alignment - 1) / alignment * alignment;
        bytes_.resize(start);
        bytes_.insert(bytes_.end(), std::as_bytes(items).begin(), std::as_bytes(items).end());
        if (bytes_.size() > memory_.capacity()) return {};
        return {reinterpret_cast<const Item*>(memory_.data() + start), items.size()};
    }

private:
    static constexpr std::size_t alignment = 64;

    std::vector<std::byte> bytes_;
    Array<std::byte> memory_;
};

class DeviceColliders {
public:
    /// Sends the compounds and distance fields that the device lacks, and frees those that are no longer used.
    void update(Executor& executor, const CollisionWorld& collision_world, const Workers& workers);

    /// Sends the stages, which must be of the colliders of the last `update`, and points the job at them.
    void send(Executor& executor, std::span<const StageStore> steps, BallisticJob& job);

private:
    /// One rigid group. It is known by the addresses of its originals, so it keeps those alive.
    struct Copy {
        std::shared_ptr<const Compound> body;
        std::shared_ptr<const DistanceField> distance_field;
        UploadBuffer geometry, cells;
        CompoundView view;
    };

    std::vector<Copy> copies_;  ///< In the order of `CollisionWorld::groups`: the static one comes first.
    UploadBuffer stages_;
};

}  // namespace carom::engine::cuda

#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "carom/math/bounds.hpp"
#include "carom/parallel/simd.hpp"
#include "carom/parallel/workers.hpp"
#include "carom/sim/particle.hpp"
#include "parallel/src/lazy.hpp"
#include "parallel/src/memory.hpp"
#include "sim/src/model/clump_shape.hpp"
#include "sim/src/model/materials.hpp"

namespace carom::engine {

inline constexpr std::uint32_t no_index = ~std::uint32_t{0};

/// What stays the same of a particle.
struct Ball {
    double radius = 0, mass = 1;
    ParticleId id = 0;
    Mask mask = all_layers;
    MaterialIndex material = 0;
    std::uint32_t slot = 0;
};

/// What a particle's next stage must look into. With none of these set, it is in free flight.
namespace status {
inline constexpr std::uint8_t supported = 1;  ///< It may touch a collider.
inline constexpr std::uint8_t asleep = 2;     ///< At rest, alone or in an island. No other flag goes with it.
inline constexpr std::uint8_t in_island = 4;  ///< It had a load from another particle.
inline constexpr std::uint8_t touching = 8;   ///< It may touch another particle.
inline constexpr std::uint8_t gone = 16;
inline constexpr std::uint8_t placed = 32;  ///< It has just been added or set, so it may overlap anything.
inline constexpr std::uint8_t solved = 64;  ///< Only within a stage: the contact solver has given it its chord.
/// It has yet to enter the step. If it is born during the step, its flight starts then. Otherwise it is first checked
/// against the absorbers.
inline constexpr std::uint8_t pending = 128;
inline constexpr std::uint8_t fresh = supported | touching | placed, in_contact = in_island | touching;

/// After a change of the colliders, any particle may touch one, or no longer.
[[nodiscard]] constexpr std::uint8_t woken(std::uint8_t flags) { return (flags & ~asleep) | supported; }
}  // namespace status

/// The colliders with which a particle has a lasting contact that has been logged. Unused places come last.
struct Supports {
    static constexpr unsigned capacity = 8;

    std::array<ColliderId, capacity> colliders{no_index, no_index, no_index, no_index,
                                               no_index, no_index, no_index, no_index};

    [[nodiscard]] constexpr bool empty() const { return colliders[0] == no_index; }
    [[nodiscard]] constexpr bool holds(ColliderId collider) const {
        bool found = false;
        for (const ColliderId place : colliders) found |= place == collider;
        return found;
    }

    /// Returns whether the collider is new, and found a place.
    constexpr bool add(ColliderId collider) {
        for (ColliderId& place : colliders) {
            if (place == collider) return false;
            if (place != no_index) continue;
            place = collider;
            return true;
        }
        return false;
    }
};

/// What the contact solver remembers of a particle, apart from its contacts.
struct IslandState {
    ParticleId sleeping_island = no_index;  ///< The lowest id in the island that it sleeps in, if any.
    float sub_step_rate = 0;                ///< The sub-steps a second that its contacts need.
    float still_time = 0;                   ///< Seconds for which it has been slow enough to sleep.

    bool operator==(const IslandState&) const = default;
};

/// A particle's entries in the `ContactCache`.
struct ContactRange {
    std::uint32_t first = 0, count = 0;
};

/// What a particle has if it is a clump. Its `radius` column then holds the radius of its bounding sphere, so that
/// every broad phase can take it for a ball.
struct ClumpState {
    Quatd orientation{};
    double scale = 0;  ///< The radius of the ball of equal volume.
    std::optional<ClumpId> id{};
};

/// One array a property, so that SIMD code reads whole registers. `Column` is a vector or a pointer.
template <template <typename> class Column>
struct Columns {
    std::array<Column<double>, 3> position, velocity, spin;
    Column<double> radius, mass, expiry, born;
    Column<ParticleId> id;
    Column<Mask> mask;
    Column<MaterialIndex> material;
    Column<std::uint8_t> status;
    Column<Supports> supports;
    Column<ContactRange> contacts;
    Column<IslandState> island;

    /// Calls `visit` with each column of each of `all`, side by side.
    template <typename Visit, typename... All>
    static constexpr void each(const Visit& visit, All&... all) {
        for (int axis = 0; axis < 3; ++axis) {
            visit(all.position[axis]...);
            visit(all.velocity[axis]...);
            visit(all.spin[axis]...);
        }
        visit(all.radius...);
        visit(all.mass...);
        visit(all.expiry...);
        visit(all.born...);
        visit(all.id...);
        visit(all.mask...);
        visit(all.material...);
        visit(all.status...);
        visit(all.supports...);
        visit(all.contacts...);
        visit(all.island...);
    }
};

template <typename Item>
using Pointer = Item*;

/// The particles as the step sees them, by slot.
struct ParticlesView : Columns<Pointer> {
    std::size_t size = 0;
    ClumpState* clumps = nullptr;  ///< None until a clump has been added.
    const ClumpShape* shapes = nullptr;

    [[nodiscard]] constexpr bool is_clump(std::size_t slot) const { return clumps != nullptr && clumps[slot].id; }
    /// The particle must be a clump.
    [[nodiscard]] constexpr const ClumpShape& shape_at(std::size_t slot) const {
        return shapes[clumps[slot].id.value_or(0)];
    }
    [[nodiscard]] std::uint32_t sphere_count(std::size_t slot) const {
        return is_clump(slot) ? std::uint32_t(shape_at(slot).spheres.size()) : 1;
    }
    /// In the world. A ball is its only sphere.
    [[nodiscard]] ClumpSphere sphere_at(std::size_t slot, std::size_t index) const {
        if (!is_clump(slot)) return {position_at(slot), radius[slot]};
        const auto& [orientation, scale, clump] = clumps[slot];
        const ClumpSphere& sphere = shape_at(slot).spheres[index];
        return {position_at(slot) + rotate(orientation, sphere.centre) * scale, sphere.radius * scale};
    }
    /// The radius that sets its tolerances: that of its smallest sphere.
    [[nodiscard]] double size_at(std::size_t slot) const {
        return is_clump(slot) ? shape_at(slot).smallest * clumps[slot].scale : radius[slot];
    }
    /// No sphere of it moves faster about its centre of mass.
    [[nodiscard]] double arm_speed_at(std::size_t slot) const {
        return is_clump(slot) ? length(spin_at(slot)) * shape_at(slot).longest_arm * clumps[slot].scale : 0;
    }
    /// Whether the contact solver takes it whatever its neighbours do. Nothing else lets colliders carry a clump.
    [[nodiscard]] constexpr bool needs_solver(std::size_t slot) const {
        return (status[slot] & status::in_island) != 0 || (is_clump(slot) && (status[slot] & status::supported) != 0);
    }

    [[nodiscard]] static constexpr Vec3d get(const std::array<double*, 3>& column, std::size_t slot) {
        return {column[0][slot], column[1][slot], column[2][slot]};
    }
    static constexpr void put(const std::array<double*, 3>& column, std::size_t slot, const Vec3d& value) {
        for (int axis = 0; axis < 3; ++axis) column[axis][slot] = value[axis];
    }

    [[nodiscard]] constexpr Vec3d position_at(std::size_t slot) const { return get(position, slot); }
    [[nodiscard]] constexpr Vec3d velocity_at(std::size_t slot) const { return get(velocity, slot); }
    [[nodiscard]] constexpr Vec3d spin_at(std::size_t slot) const { return get(spin, slot); }
    [[nodiscard]] constexpr Ball ball_at(std::size_t slot) const {
        return {radius[slot], mass[slot], id[slot], mask[slot], material[slot], std::uint32_t(slot)};
    }
    [[nodiscard]] constexpr Particle particle_at(std::size_t slot) const {
        Particle particle{position_at(slot),           velocity_at(slot), spin_at(slot), radius[slot], mass[slot],
                          material_of(material[slot]), mask[slot],        expiry[slot],  id[slot],     born[slot]};
        if (!is_clump(slot)) return particle;
        particle.radius = clumps[slot].scale;
        particle.clump = clumps[slot].id;
        particle.orientation = clumps[slot].orientation;
        return particle;
    }
};

/// A device that holds particles between steps.
class DeviceCopy {
public:
    /// Copies the first `home.size` particles back.
    virtual void fetch(const ParticlesView& home) const = 0;

protected:
    ~DeviceCopy() = default;
};

/// Owns the particles. Their order in memory follows their place in space, and no result depends on it.
class Particles {
public:
    [[nodiscard]] std::size_t size() const { return size_; }
    /// Valid until the size or the order changes. Each column can be read up to a whole group past the end.
    [[nodiscard]] ParticlesView view() const;
    /// The same, only to read. That leaves a device's copy good.
    [[nodiscard]] ParticlesView peek() const;

    /// Call with each new set of definitions, and then set the clumps again if any of theirs has changed.
    void define_clumps(std::span<const Clump> clumps);
    [[nodiscard]] std::span<const ClumpShape> clump_shapes() const { return shapes_; }
    [[nodiscard]] bool has_clumps() const { return !clumps_.empty(); }

    /// Makes room for this many more.
    void reserve(std::size_t count);
    /// The particle must have its mass and id, and room must have been made.
    void append(const Particle& particle);
    /// Overwrites all but the lasting contacts, and marks it as fresh.
    void set(std::size_t slot, const Particle& particle);
    /// Fills the slots of those that are gone from the end.
    void close_gaps();
    /// Moves the particle in slot `order[k]` to slot k.
    void reorder(std::span<const std::uint32_t> order, const Workers& workers);
    /// The slots, in the order of their ids.
    [[nodiscard]] std::span<const std::uint32_t> slots_by_id() const;
    [[nodiscard]] std::optional<std::size_t> find(ParticleId id) const;

    // While a device has a copy. The particles are fetched from it when they are looked at, but not for `size` or
    // `append`.

    /// How many of the first slots the device has a good copy of.
    [[nodiscard]] std::size_t on_device() const { return device_.size; }
    /// Good only from slot `on_device()` on.
    [[nodiscard]] ParticlesView host_view() const;
    /// The device now has a good copy of all. It must stay until `end_device_copy`.
    void set_device_copy(const DeviceCopy& device_copy);
    /// The device has changed its copy, and left `size` particles.
    void changed_on_device(std::size_t size);
    /// Fetches the particles, and forgets the device's copy.
    void end_device_copy() const;

private:
    /// A copy of the particles has no device, so `peek` before making one.
    struct DeviceState {
        DeviceState() = default;
        DeviceState(const DeviceState& /*other*/) {}
        DeviceState& operator=(const DeviceState&) = delete;
        ~DeviceState() = default;

        const DeviceCopy* device_copy = nullptr;
        std::atomic<std::size_t> size = 0;
        std::atomic<bool> newer = false;  ///< Whether the device's copy is.
        std::mutex fetching;
    };

    void fetch() const;

    template <typename Item>
    using Vector = PagedVector<Item>;

    Columns<Vector> columns_;
    Vector<ClumpState> clumps_;  ///< Empty while there is no clump, so that balls do not pay for it.
    std::vector<ClumpShape> shapes_;
    std::vector<Clump> definitions_;  ///< Of those shapes.
    std::size_t size_ = 0;
    mutable DeviceState device_;
    Lazy<std::vector<std::uint32_t>> id_order_;
};

}  // namespace carom::engine

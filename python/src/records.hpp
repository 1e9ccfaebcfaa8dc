#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "carom/io/event_table.hpp"
#include "carom/run/surface_map.hpp"
#include "carom/sim/world.hpp"

// The items of the arrays that Python gets. python/carom/records.py names the same fields in the same order. Each
// field is a multiple of 8 bytes, so there is no padding.
namespace carom::python {

namespace nb = nanobind;

inline constexpr std::int64_t absent = -1;

struct ParticleRecord {
    explicit ParticleRecord(const Particle& particle)
        : id(particle.id),
          position(particle.position),
          velocity(particle.velocity),
          spin(particle.spin),
          radius(particle.radius),
          mass(particle.mass),
          material(particle.material ? *particle.material : absent),
          clump(particle.clump ? *particle.clump : absent),
          quaternion(particle.orientation) {}

    std::int64_t id;
    Vec3d position, velocity, spin;
    double radius, mass;
    std::int64_t material, clump;
    Quatd quaternion;
};

struct JointRecord {
    explicit JointRecord(const JointState& joint)
        : collider(joint.collider), travel(joint.travel), speed(joint.speed) {}

    std::int64_t collider;
    double travel, speed;
};

/// A second particle and a collider have a field each, so that a test for the one cannot match the other.
struct Sides {
    template <typename Meeting>
    explicit Sides(const Meeting& meeting)
        : particle(meeting.particle),
          other(meeting.pair ? meeting.other : absent),
          collider(meeting.pair ? absent : meeting.other) {}

    std::int64_t particle, other, collider;
};

struct EventRecord {
    explicit EventRecord(const Event& event)
        : time(event.time),
          sides(event),
          feature(event.feature),
          point(event.point),
          normal(event.normal),
          speed(event.speed),
          impulse(event.impulse) {
        std::ranges::copy(name_of(event.kind), kind.begin());
    }

    double time;
    std::array<char32_t, 6> kind{};
    Sides sides;
    std::int64_t feature;
    Vec3d point, normal;
    double speed, impulse;
};
static_assert(std::ranges::all_of(event_kind_names, [](std::string_view name) { return name.size() <= 6; }));

struct ContactRecord {
    explicit ContactRecord(const Contact& contact)
        : sides(contact), point(contact.point), normal(contact.normal), force(contact.force) {}

    Sides sides;
    Vec3d point, normal, force;
};

struct TriangleRecord {
    TriangleRecord(const SurfaceMap& map, std::size_t row)
        : collider(map.collider), feature(map.features[row]), centre(map.centres[row]), area(map.areas[row]) {
        std::ranges::transform(map.values, values.begin(), [&](const auto& column) { return column[row]; });
    }

    std::int64_t collider, feature;
    Vec3d centre;
    double area;
    std::array<double, map_quantity_names.size()> values{};
};

inline std::vector<TriangleRecord> triangle_records(const World& world) {
    std::vector<TriangleRecord> records;
    for (const SurfaceMap& map : surface_maps(world)) {
        for (std::size_t row = 0; row < map.features.size(); ++row) records.emplace_back(map, row);
    }
    return records;
}

/// A miss, unless it is filled in.
struct TouchRecord {
    static constexpr double none = std::numeric_limits<double>::quiet_NaN();

    std::int64_t collider = absent, feature = absent;
    Vec3d point{none, none, none}, normal{none, none, none};
    double distance = infinity;
};

using Bytes = nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<1>>;

/// Gives the records' memory to Python, which frees it with the last array that uses it.
template <typename Record>
[[nodiscard]] Bytes hand_over(std::vector<Record> records) {
    auto held = std::make_unique<std::vector<Record>>(std::move(records));
    const nb::capsule owner(held.get(), [](void* gone) noexcept { delete static_cast<std::vector<Record>*>(gone); });
    std::vector<Record>& owned = *held.release();
    return Bytes(owned.data(), {owned.size() * sizeof(Record)}, owner);
}

template <typename Record, typename Items>
[[nodiscard]] std::vector<Record> as_records(const Items& items) {
    return {items.begin(), items.end()};
}

/// What the field `collider` indexes.
[[nodiscard]] inline std::vector<std::string> collider_labels(std::span<const Collider> colliders) {
    std::vector<std::string> labels;
    for (ColliderId id = 0; id < colliders.size(); ++id) labels.push_back(collider_label(colliders, id));
    return labels;
}

/// What the field `material` or `clump` indexes.
template <typename Named>
[[nodiscard]] std::vector<std::string> names_in(const std::vector<Named>& things) {
    std::vector<std::string> names;
    names.reserve(things.size());
    for (const Named& thing : things) names.push_back(thing.name);
    return names;
}

/// Numbers from Python, with any strides, so that one value can stand for all rows without being copied.
using Numbers = nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>;
using Vectors = nb::ndarray<const double, nb::shape<-1, 3>, nb::device::cpu>;
using Quaternions = nb::ndarray<const double, nb::shape<-1, 4>, nb::device::cpu>;
using Ids = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::device::cpu>;

[[nodiscard]] inline Vec3d row_of(const Vectors& vectors, std::size_t row) {
    return {vectors(row, 0), vectors(row, 1), vectors(row, 2)};
}

[[nodiscard]] inline Quatd row_of(const Quaternions& turns, std::size_t row) {
    return {turns(row, 0), turns(row, 1), turns(row, 2), turns(row, 3)};
}

}  // namespace carom::python

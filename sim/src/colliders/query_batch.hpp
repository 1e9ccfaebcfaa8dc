#pragma once

#include <algorithm>
#include <bitset>
#include <span>
#include <vector>

#include "sim/src/colliders/queries.hpp"

// Questions to the colliders for a few hundred particles at once, which is several times quicker than one by one.
namespace carom::engine {

/// Which of a batch's casts need a closer look.
struct CulledCasts {
    static constexpr unsigned capacity = 256;

    struct List {
        std::uint32_t indices[capacity + group_size];
        unsigned count;

        [[nodiscard]] std::span<const std::uint32_t> all() const { return {indices, count}; }
    };

    List endless;  ///< They may touch a plane or a hollow sphere.
    List bounded;  ///< They may touch the rest of the body.
};

/// `reach` is the stage's.
template <Simd>
void cull_casts(const CompoundView& body, std::span<const Cast> casts, double reach, CulledCasts& culled);

/// Holds up to `CulledCasts::capacity` casts, each of which lasts the whole stage.
class QueryBatch {
public:
    /// Returns room for so many casts, which can be written up to the capacity.
    [[nodiscard]] std::span<Cast> reset(std::size_t count) {
        room_.resize(CulledCasts::capacity);
        return casts_ = std::span(room_).first(count);
    }

    /// Calls `visit(index)`, maybe several times, for each cast that may touch a solid collider.
    void find_obstructed(const Stage& stage, Callback<std::uint32_t> visit);

    /// Takes the casts for balls that stand still, and finds what lies within them at the start of the stage.
    void find_near(const Stage& stage, std::span<const Mask> masks);
    /// After `find_near`: whether nothing does.
    [[nodiscard]] bool is_alone(std::uint32_t index) const { return counts_[index] == 0; }
    /// After `find_near`: whether an absorber may, which the other two leave out.
    [[nodiscard]] bool is_near_absorber(std::uint32_t index) const { return near_absorber_[index]; }
    /// After `find_near`: what `find_manifold` would give.
    [[nodiscard]] Manifold near(const Stage& stage, std::uint32_t index, double slack, Mask mask) const;

    /// A new particle must look for colliders that it touches. Nearly all find none, and this clears their statuses.
    void release_fresh(const Stage& stage, const ParticlesView& particles, std::size_t first, std::size_t end);

private:
    /// A ball with more primitives in reach searches by itself, so that memory stays bounded.
    static constexpr std::uint32_t most_found = 512;

    struct Found {
        TaggedNearest nearest;
        std::uint32_t next;  ///< The same ball's.
    };

    template <typename Visit>
    void visit_kinematic_bodies(const Stage& stage, const Visit& visit);

    std::vector<Cast> room_, own_casts_;
    std::span<Cast> casts_;
    std::vector<std::pair<const KinematicBody*, std::uint32_t>> overlapping_;
    std::vector<Found> found_;
    std::vector<std::uint32_t> latest_, counts_;
    std::bitset<CulledCasts::capacity> near_absorber_;
};

}  // namespace carom::engine

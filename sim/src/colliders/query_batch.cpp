#include "sim/src/colliders/query_batch.hpp"

#include <cstring>
#include <utility>

namespace carom::engine {
namespace {

using Overlapping = std::span<const std::pair<const KinematicBody*, std::uint32_t>>;

/// Calls `visit(index, item)` for every item of a BVH that one of the listed casts may touch.
template <typename Visit>
void traverse_batch(const BvhView& bvh, std::span<const Cast> casts, std::span<const std::uint32_t> indices,
                    const Visit& visit) {
    for (auto next = indices.begin(); next != indices.end() && !bvh.empty();) {
        RayPacket rays;
        std::array<std::uint32_t, RayPacket::capacity> owners;
        for (; next != indices.end() && rays.count < RayPacket::capacity; ++next) {
            if (!bvh.bounds.overlaps(casts[*next].bounds())) continue;
            owners[rays.count] = *next;
            rays.add(bvh.frame, casts[*next]);
        }
        for_candidates(bvh, rays, [&](std::span<const Candidate> candidates) {
            for (const Candidate& candidate : candidates) visit(owners[candidate.ray], candidate.item);
        });
    }
}

/// Calls `visit(index, primitive, tag)` for every primitive that one of the casts may touch.
template <typename Visit>
void visit_candidates(const Stage& stage, const CompoundView& body, std::span<const Cast> casts, const Visit& visit) {
    const auto visit_for = [&](std::uint32_t index) {
        return [&visit, index](const auto& primitive, const Tag& tag) { visit(index, primitive, tag); };
    };
    CulledCasts culled;
    with_simd([&](auto simd) { cull_casts<simd()>(body, casts, stage.extent, culled); });
    for (const std::uint32_t index : culled.endless.all()) body.visit_unbounded(visit_for(index));
    traverse_batch(body.solid_bvh, casts, culled.bounded.all(),
                   [&](std::uint32_t index, std::uint32_t solid) { body.visit_solid(solid, visit_for(index)); });
    traverse_batch(body.triangle_bvh, casts, culled.bounded.all(), [&](std::uint32_t index, std::uint32_t triangle) {
        visit(index, body.triangles[triangle], body.triangle_tags[triangle]);
    });
}

}  // namespace

/// Calls `visit(body, overlapping)` once for each solid kinematic body that some of the casts come near, each time with
/// `own_casts_` empty.
template <typename Visit>
void QueryBatch::visit_kinematic_bodies(const Stage& stage, const Visit& visit) {
    overlapping_.clear();
    for (std::uint32_t index = 0; index < casts_.size() && !stage.kinematic_bodies.empty(); ++index) {
        engine::visit_kinematic_bodies(stage, casts_[index], 0, [&](const KinematicBody& body) {
            if (!body.senses) overlapping_.emplace_back(&body, index);
        });
    }
    if (!std::ranges::is_sorted(overlapping_)) std::ranges::sort(overlapping_);
    for (auto first = overlapping_.begin(); first != overlapping_.end();) {
        const auto end = std::upper_bound(first, overlapping_.end(), std::pair(first->first, no_index));
        own_casts_.clear();
        visit(*first->first, Overlapping(first, end));
        first = end;
    }
}

[[gnu::flatten]] void QueryBatch::find_obstructed(const Stage& stage, Callback<std::uint32_t> visit) {
    const auto search = [&](const CompoundView& body, std::span<const Cast> casts, const auto& index_of) {
        std::uint32_t last = no_index;
        visit_candidates(stage, body, casts, [&](std::uint32_t own, const auto& /*primitive*/, const Tag& /*tag*/) {
            if (std::exchange(last, own) != own) visit(index_of(own));
        });
    };
    search(*stage.static_body, casts_, std::identity{});
    visit_kinematic_bodies(stage, [&](const KinematicBody& body, Overlapping overlapping) {
        // A chord is straight in the frame of a kinematic body that moves in one segment. Any other kinematic body is
        // held still instead.
        const bool straight = body.segment_count == 1;
        const KinematicState start = stage.place(body, 0), end = straight ? stage.place(body, stage.duration) : start;
        for (const auto& [ignored, index] : overlapping) {
            const Cast& cast = casts_[index];
            if (!straight && body.travel == infinity) visit(index);
            const Vec3d from = start.to_body(cast.from);
            const double bend =
                straight || body.travel == infinity ? 0 : body.travel + tolerance::segment_turn * length(cast.move);
            own_casts_.push_back({from, end.to_body(cast.at(1)) - from, cast.radius + bend + stage.skin(cast.from)});
        }
        search(*body.compound, own_casts_, [&](std::uint32_t own) { return overlapping[own].second; });
    });
}

[[gnu::flatten]] void QueryBatch::find_near(const Stage& stage, std::span<const Mask> masks) {
    found_.clear();
    latest_.assign(casts_.size(), no_index);
    counts_.assign(casts_.size(), 0);
    near_absorber_.reset();
    const auto search = [&](const CompoundView& body, std::span<const Cast> balls, const Quatd* rotation,
                            const auto& index_of) {
        visit_candidates(stage, body, balls, [&](std::uint32_t own, const auto& primitive, const Tag& tag) {
            const std::uint32_t index = index_of(own);
            if (stage.surfaces[tag.collider].response == Response::absorb) near_absorber_.set(index);
            if (counts_[index] > most_found) return;
            measure_near(stage, balls[own], rotation, masks[index], primitive, tag, [&](const TaggedNearest& nearest) {
                found_.push_back({nearest, std::exchange(latest_[index], std::uint32_t(found_.size()))});
                ++counts_[index];
            });
        });
    };
    search(*stage.static_body, casts_, nullptr, std::identity{});
    visit_kinematic_bodies(stage, [&](const KinematicBody& body, Overlapping overlapping) {
        const KinematicState placement = stage.place(body, 0);
        for (const auto& [ignored, index] : overlapping) {
            const Cast& ball = casts_[index];
            own_casts_.push_back({placement.to_body(ball.from), {}, ball.radius, ball.tolerance});
        }
        search(*body.compound, own_casts_, &placement.rotation,
               [&](std::uint32_t own) { return overlapping[own].second; });
    });
}

Manifold QueryBatch::near(const Stage& stage, std::uint32_t index, double slack, Mask mask) const {
    const Cast& ball = casts_[index];
    if (counts_[index] > most_found) return find_manifold(stage, ball.from, 0, ball.radius, slack, mask);
    return reduce_manifold(slack, [&](const auto& visit) {
        for (std::uint32_t at = latest_[index]; at != no_index; at = found_[at].next) visit(found_[at].nearest);
    });
}

void QueryBatch::release_fresh(const Stage& stage, const ParticlesView& particles, std::size_t first, std::size_t end) {
    while (const void* found = std::memchr(particles.status + first, status::fresh, end - first)) {
        std::array<std::uint32_t, CulledCasts::capacity> slots;
        std::array<Mask, CulledCasts::capacity> masks;
        std::size_t count = 0;
        for (first = std::size_t(static_cast<const std::uint8_t*>(found) - particles.status);
             first < end && count < slots.size(); ++first) {
            if (particles.status[first] == status::fresh && particles.supports[first].empty())
                slots[count++] = std::uint32_t(first);
        }
        for (std::size_t index = 0; Cast & ball : reset(count)) {
            const std::uint32_t slot = slots[index];
            const Margins margins(stage, particles.ball_at(slot), particles.position_at(slot));
            ball = ball_around(stage, particles.position_at(slot), margins.radius + margins.touch);
            masks[index++] = particles.mask[slot];
        }
        find_near(stage, masks);
        for (std::uint32_t index = 0; index < count; ++index) {
            if (is_alone(index)) particles.status[slots[index]] = 0;
        }
    }
}

}  // namespace carom::engine

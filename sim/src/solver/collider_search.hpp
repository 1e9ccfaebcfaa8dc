#pragma once

#include "sim/src/solver/bodies.hpp"

namespace carom::engine {

/// How far a ball of an island looks for colliders. All are distances from its centre.
struct ColliderSearch {
    double range;   ///< How far off a collider may be that the ball comes to touch.
    double seen;    ///< All the moving colliders that come this near have been seen.
    double travel;  ///< None of those goes further.

    [[nodiscard, gnu::always_inline]] static ColliderSearch of(const Stage& stage, const BodyState& state) {
        const Margins margins(stage, {.radius = state.radius}, state.position);
        const double own = margins.radius + length(state.velocity) * stage.duration;
        const double fall = stage.gravity_size * square(stage.duration);
        const double seen = own + max(max(tuning::collider_margin * state.radius, fall), margins.touch);
        const double widest = tuning::largest_collider_margin * state.radius;
        ColliderSearch search{seen, seen, 0};
        visit_kinematic_bodies(stage, {state.position, {}, seen}, 0, [&](const KinematicBody& body) {
            if (!body.moves || body.senses) return;
            search.travel = max(search.travel, body.travel);
            if (body.travel < infinity) {
                search.range = max(search.range, own + min(body.travel, widest));
            } else if (body.joint != no_index) {
                const double carried = length(stage.place(body, 0).velocity_at(state.position)) * stage.duration;
                search.range = max(search.range, seen + min(carried, widest));
            }
        });
        return search;
    }
};

}  // namespace carom::engine

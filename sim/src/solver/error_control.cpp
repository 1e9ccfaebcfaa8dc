// What a solve leaves unconverged acts as a spring, as stiff as a grain's mass over the square of the sub-step. So the
// overlap under a load shows whether the sub-step was short enough.
#include "sim/src/solver/pairs.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// Removes the smaller grain of a contact that has been pressed `depth` deep, unless that is shrinking.
void crush(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile, ContactLane place,
           double depth) {
    const Stage& stage = context.stage;
    const ContactGroup& group = tile.groups[place.group];
    std::uint32_t body = body_at(group.a[place.lane]), other = body_at(group.b[place.lane]);
    const bool pair = (tile.flags[place.group].pairs >> place.lane & 1) != 0;
    Vec3d normal = normalized(cast<double>(vector_at(group.normal, place.lane)));
    const Vec3f other_travel =
        pair ? bodies.histories[other].travel : bodies.moving[other].shift * float(tile.sub_steps);
    const double opening = dot(cast<double>(bodies.histories[body].travel - other_travel), normal);
    if (opening > 0.1 * min(stage.push_out_speed(bodies.states[body].radius) * stage.duration, depth)) return;

    const auto order = [&](std::uint32_t at) { return std::pair(bodies.states[at].radius, bodies.infos[at].id); };
    if (pair && order(other) < order(body)) std::swap(body, other), normal = -normal;
    const BodyState& state = bodies.states[body];
    const Vec3d point = state.position + cast<double>(bodies.histories[body].travel) - normal * state.radius;
    Event event{
        stage.clock(stage.duration), EventKind::crush, pair, bodies.infos[body].id, 0, no_feature, point, normal};
    if (pair) {
        event.other = bodies.infos[other].id;
    } else {
        const Tag tag = std::ranges::find(tile.collider_contacts, place, &SolverTile::ColliderContact::place)->tag;
        event.other = tag.collider, event.feature = tag.feature;
    }
    tile.removals.push_back({body, event});
}

/// Whether a body has ended so many radii beyond all that it could reach at its first velocity, or by being stopped.
[[gnu::always_inline]] inline bool strays(const Stage& stage, const SolverBodies& bodies, std::uint32_t body,
                                          double radii) {
    const Vec3f half = cast<float>(bodies.states[body].velocity * (stage.duration / 2));
    const Vec3f past_middle = bodies.histories[body].travel - half;
    const auto margin = float(radii * bodies.states[body].radius);
    return length_squared(past_middle - half) > square(margin) && length(past_middle) - length(half) > margin;
}

}  // namespace

void measure_errors(const SolverContext& context, SolverBodies& bodies, SolverTile& tile) {
    const double sub_step = context.stage.duration / tile.sub_steps;
    for (std::uint32_t index = 0; index < tile.flags.size(); ++index) {
        const ContactGroup& group = tile.groups[index];
        const GroupFlags& flags = tile.flags[index];
        for_lanes(flags.strained & ~flags.initial, [&](unsigned lane) {
            const std::uint32_t body = body_at(group.a[lane]);
            if ((flags.pairs >> lane & 1) == 0 && bodies.states[body].radius == 0) return;
            const double size = group.slop[lane] / tolerance::slop, travel = group.max_impulse[lane] * sub_step / size;
            // Only a load that lasts presses the overlap's spring in.
            const double pressed = (-group.gap[lane] - group.slop[lane]) / size;
            const double linear = 2 * group.normal_impulse[lane] * sub_step / (size * square(tile.spring_phase()));
            const auto raise = [&](float& rate, double excess) {
                rate = max(rate, float(min(sqrt(max(excess, 0.0)) / sub_step, tile.sound_speed / size)));
            };
            raise(bodies.outcomes[body].urgent_rate,
                  max(travel / tuning::peak_travel, min(linear, pressed) / tile.passing_depth()));
            raise(bodies.outcomes[body].lasting_rate, min(linear / tile.hardening(), pressed) / tuning::lasting_depth);
            tile.deepest_overlap = max(tile.deepest_overlap, -group.gap[lane] / size);

            // A sub-step that is shorter than the grain's own stiffness asks for moves it less.
            const double own_travel = travel / square(min(sub_step * tile.sound_speed / size, 1.0));
            if (-group.gap[lane] >= tuning::crush_depth * tolerance::core * size && own_travel >= tuning::crush_travel)
                crush(context, bodies, tile, {index, lane}, -group.gap[lane]);
        });
    }
    float needed = 0;
    tile.strays.clear();
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t /*slot*/) {
        needed = max(needed, bodies.outcomes[body].urgent_rate);
        if (context.stage.has_clumps) {
            if (bodies.states[body].radius > 0 && has_stray_sphere(bodies, body)) tile.strays.push_back(body);
            return;
        }
        // Its history is in cache, and mostly shows that it has not gone far enough to stray.
        const BodyHistory& history = bodies.histories[body];
        if (length_squared(history.travel) > square(history.reach * float(0.9 * tuning::watch_margin)) &&
            strays(context.stage, bodies, body, tuning::watch_margin))
            tile.strays.push_back(body);
    });
    tile.too_coarse = needed * sub_step > tuning::retake_ratio;
}

bool has_missed_contact(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile) {
    const Stage& stage = context.stage;
    const SearchMargins margins = context.statistics.search_margins(stage);
    const auto end_of = [&](std::uint32_t body) {
        return bodies.states[body].position + cast<double>(bodies.histories[body].travel);
    };
    if (has_stray_joint(stage, bodies, tile)) return true;
    if (stage.has_clumps) {
        return std::ranges::any_of(tile.strays, [&](std::uint32_t body) {
            return bodies.moves(body) && has_missed_sphere(context, bodies, body);
        });
    }
    bool missed = false;
    for (const std::uint32_t body : tile.strays) {
        const BodyState& own = bodies.states[body];
        if (!bodies.moves(body) || own.radius == 0) continue;
        if (strays(stage, bodies, body, tolerance::shear)) return true;
        if (!stage.particles_collide) continue;
        const BoundingSphere watched = margins.sphere(stage, own.position, own.velocity, own.radius);
        const GridQuery query{bodies.grid.convert({end_of(body), own.radius})};
        bodies.grid.scan({&query, 1}, bodies.grid.limits(), [&](std::uint32_t /*query*/, std::uint32_t rank) {
            const std::uint32_t other = bodies.body_at_rank[rank];
            if ((bodies.infos[other].mask & bodies.infos[body].mask) == 0 || !bodies.moves(other)) return;
            const BodyState& state = bodies.states[other];
            const BoundingSphere sphere = margins.sphere(stage, state.position, state.velocity, state.radius);
            const double depth = own.radius + state.radius - length(stage.nearest_image(end_of(body) - end_of(other)));
            missed |= depth > tolerance::drift * pair_size(own.radius, state.radius) &&
                      length(stage.nearest_image(watched.centre - sphere.centre)) > watched.radius + sphere.radius;
        });
    }
    return missed;
}

void store_rates(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile, bool again) {
    const auto taken = float(tile.sub_steps / context.stage.duration);
    std::uint32_t island = no_index;
    float rise = 1, release = 1;
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t slot) {
        if (std::exchange(island, bodies.island_of[body]) != bodies.island_of[body]) {
            const float periods = float(tile.sub_steps) / bodies.islands[island].period();
            rise = 1 + periods / tuning::rise_periods;
            release = 1 / (1 + periods / (tile.is_small ? tuning::small_release_periods : tuning::release_periods));
        }
        const BodyOutcome& outcome = bodies.outcomes[body];
        float& rate = context.particles.island[slot].sub_step_rate;
        const float needed = max(outcome.urgent_rate, outcome.lasting_rate), kept = tuning::keep_ratio * taken;
        if (!again) {
            rate = needed > taken ? min(needed, max(rate, kept) * rise)
                                  : max(needed, needed > kept ? taken : rate * release);
        }
        rate = max(rate, outcome.urgent_rate);
        rate *= float(rate * float(context.stage.duration) >= 1);
    });
}

}  // namespace carom::engine

#include <atomic>

#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/solver/pairs.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

struct OneLaneOfGroup {
    unsigned lane;

    [[nodiscard]] double get(const Lanes& lanes) const { return lanes[lane]; }
    void put(Lanes& lanes, double value) const { lanes[lane] = float(value); }
};

/// Of a lane that changes nothing.
constexpr ContactGeometry<double> idle_geometry{{1, 0, 0}, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0};

/// Whether a point is on an edge that a ball does not touch, and that hardly rises above a nearer face. The faces that
/// lead up to it have been dropped as seams, so its constraint would be a step in a smooth chute.
bool is_low_edge(const TaggedNearest& point, const Manifold& near, double radius) {
    if (point.curvature <= 0 || point.distance <= (1 + tolerance::slop) * radius) return false;
    return std::ranges::any_of(near.begin(), &point, [&](const TaggedNearest& face) {
        const double height = face.distance - point.distance * dot(point.normal, face.normal);
        const double ahead = point.distance * length(cross(point.normal, face.normal));
        return face.curvature <= 0 && height < tuning::low_edge_slope * ahead;
    });
}

/// Fills in the constraints of one tile.
class ConstraintBuilder {
public:
    ConstraintBuilder(const SolverContext& context, SolverBodies& bodies, SolverTile& tile)
        : context_(context), stage_(context.stage), bodies_(bodies), tile_(tile), scratch_(context.scratch()) {}

    void build(double* sweep_radii) {
        tile_.impacts.clear();
        tile_.removals.clear();
        tile_.deepest_overlap = 0;
        tile_.struck_until = 0;
        tile_.impulse_sums.clear();
        tile_.static_body = add_body({});
        find_collider_contacts(sweep_radii);
        colour_contacts(context_, bodies_, tile_);

        const PairSources sources{stage_,
                                  bodies_.states.data(),
                                  bodies_.infos.data(),
                                  context_.cache.contacts.data(),
                                  context_.partners.data(),
                                  sub_step_};
        for (std::uint32_t group = 0; group < tile_.flags.size(); ++group) {
            if (group + 1 < tile_.flags.size()) prefetch(&tile_.groups[group + 1]);
            GroupFlags& flags = tile_.flags[group];
            tile_.may_strike[group] = with_simd([&](auto simd) {
                return fill_pairs<simd()>(sources, tile_.groups[group], tile_.rolling_of(group), flags);
            });
            for_lanes(flags.odd, [&](unsigned lane) { review_pair({group, lane}); });
            idle_spare_lanes(group);
        }
        for (std::size_t index = 0; index < tile_.collider_contacts.size(); ++index)
            fill_collider_contact(tile_.collider_contacts[index], scratch_.collider_contacts[index].second);
    }

    /// Adds a pair that has come near during the solve.
    void add_pair(std::uint32_t a, std::uint32_t b) {
        const ContactLane place = colour_pair(context_, tile_, a, b);
        if (place.lane == 0) idle_spare_lanes(place.group);
        a = body_at(a), b = body_at(b);
        BodyState moved = bodies_.states[a];
        moved.position += cast<double>(bodies_.histories[a].travel - bodies_.histories[b].travel);
        fill(place, pair_geometry(stage_, moved, bodies_.states[b]), law_of(a, bodies_.infos[b].material), {});
    }

private:
    /// Adds a point of a collider, and returns its offset.
    std::uint32_t add_body(const SolverBody& body) {
        const std::uint32_t index = std::atomic_ref(bodies_.moving_count).fetch_add(1, std::memory_order_relaxed);
        bodies_.moving[index] = body;
        bodies_.histories[index] = {body.velocity, body.rim, {}, 0, {}, 0};
        return offset_of(index);
    }

    [[nodiscard]] const ContactLaw& law_of(std::uint32_t body, MaterialIndex other) const {
        return stage_.law(bodies_.infos[body].material, other);
    }

    /// Distances from a body's centre.
    struct ColliderSearch {
        double range;   ///< How far off a collider may be that the body comes to touch.
        double seen;    ///< All the moving colliders that come this near have been seen.
        double travel;  ///< None of those goes further.
    };

    [[nodiscard]] ColliderSearch collider_search(const BodyState& state, const Margins& margins) const {
        const double own = margins.radius + length(state.velocity) * stage_.duration;
        const double seen = own + max(max(tuning::collider_margin * state.radius, step_fall_), margins.touch);
        ColliderSearch search{seen, seen, 0};
        visit_kinematic_bodies(stage_, {state.position, {}, seen}, 0, [&](const KinematicBody& body) {
            if (!body.moves || body.senses) return;
            search.travel = max(search.travel, body.travel);
            if (body.travel < infinity)
                search.range =
                    max(search.range, own + min(body.travel, tuning::largest_collider_margin * state.radius));
        });
        return search;
    }

    void find_collider_contacts(double* sweep_radii) {
        const ParticlesView& particles = context_.particles;
        QueryBatch& batch = scratch_.batch;
        std::array<Mask, SolverTile::size> masks;
        std::array<ColliderSearch, SolverTile::size> searches;
        const std::span balls = batch.reset(tile_.end - tile_.first);
        for (std::uint32_t index = 0; index < balls.size(); ++index) {
            const BodyState& state = bodies_.states[tile_.first + index];
            const BodyInfo& info = bodies_.infos[tile_.first + index];
            searches[index] = collider_search(state, Margins(stage_, {.radius = state.radius}, state.position));
            balls[index] = ball_around(stage_, state.position, searches[index].range);
            masks[index] = info.mask;
            context_.cache.prefetch_range(info.contacts.first);
            prefetch(&context_.partners[info.contacts.first]);
        }
        batch.find_near(stage_, masks);

        bodies_.for_each(tile_, [&](std::uint32_t body, std::uint32_t slot) {
            prefetch(&particles.supports[batch.is_alone(body - tile_.first) ? 0 : slot]);
        });
        scratch_.collider_contacts.clear();
        bodies_.for_each(tile_, [&](std::uint32_t body, std::uint32_t slot) {
            const std::uint32_t index = body - tile_.first;
            const BodyState& state = bodies_.states[body];
            const Margins margins(stage_, {.radius = state.radius}, state.position);
            auto [nearest, seen, travel] = searches[index];
            if (!batch.is_alone(index) || (particles.status[slot] & status::supported) != 0) {
                bodies_.flags[body].near_collider = true;
                const Manifold near = batch.near(stage_, index, margins.slack, masks[index]);
                end_lost_supports(stage_, particles.ball_at(slot), state.position, near, particles.supports[slot],
                                  context_.events());
                for (const TaggedNearest& surface : near) {
                    if (!is_low_edge(surface, near, state.radius))
                        scratch_.collider_contacts.emplace_back(body, surface);
                }
                if (near.count > 0) nearest = near.items[0].distance;
            }
            sweep_radii[slot] = margins.sweep_radius(nearest, max(tuning::collider_sink * state.radius, margins.slack));
            if (!batch.is_near_absorber(index))
                bodies_.outcomes[body].clearance =
                    float(min(nearest - travel, seen) - sweep_radii[slot] - margins.touch);
        });
    }

    void idle_spare_lanes(std::uint32_t group) {
        for (unsigned lane = tile_.flags[group].size; lane < ContactGroup::width; ++lane) {
            tile_.groups[group].a[lane] = tile_.groups[group].b[lane] = tile_.static_body;
            fill({group, lane}, idle_geometry, {}, {});
        }
    }

    [[nodiscard]] bool is_placed(std::uint32_t body) const {
        return (context_.particles.status[bodies_.infos[body].slot] & status::placed) != 0;
    }

    void mark_initial(ContactLane place) {
        tile_.flags[place.group].initial |= 1U << place.lane;
        tile_.groups[place.group].rest_speed[place.lane] = float(infinity);
    }

    /// For a pair that overlaps: finds out whether that is from birth, and gives a normal to centres that coincide.
    void review_pair(ContactLane place) {
        ContactGroup& group = tile_.groups[place.group];
        const std::uint32_t a = body_at(group.a[place.lane]), b = body_at(group.b[place.lane]);
        if ((tile_.flags[place.group].initial >> place.lane & 1) != 0 || is_placed(a) || is_placed(b))
            mark_initial(place);
        if (!pair_geometry(stage_, bodies_.states[a], bodies_.states[b]).coincides()) return;
        const Vec3d normal = parting_direction(stage_, bodies_.infos[a].id, bodies_.infos[b].id);
        for (int axis = 0; axis < 3; ++axis) group.normal[axis][place.lane] = float(normal[axis]);
    }

    /// A collider's triangles come and go, so its cached contact is known by its normal. Each is given out once.
    [[nodiscard]] const CachedContact* take_cached(std::uint32_t body, const TaggedNearest& wall) {
        if (std::exchange(taken_by_, body) != body) taken_.clear();
        const CachedContact* best = nullptr;
        double likeness = tuning::same_normal;
        for (const CachedContact& cached : context_.cache.of(bodies_.infos[body].contacts)) {
            const double alike = dot(cast<double>(cached.normal), wall.normal);
            if (!cached.pair && cached.other == wall.tag.collider && alike > likeness &&
                std::ranges::count(taken_, &cached) == 0)
                best = &cached, likeness = alike;
        }
        return taken_.emplace_back(best);
    }

    /// Makes the touched point of a moving collider or a belt the second body of a contact. Returns its velocity.
    Vec3d add_moving_point(ContactLane place, const BodyState& state, const TaggedNearest& wall) {
        const SurfaceProperties& surface = stage_.surfaces[wall.tag.collider];
        if (!stage_.moves(surface) && surface.belt == no_index) return {};
        const Vec3d point = wall.surface_point(state.position);
        const KinematicBody* body = stage_.moves(surface) ? &stage_.body_at(surface, point, 0) : nullptr;
        if (std::exchange(placed_body_, body) != body) {
            placements_ = {};
            if (body != nullptr) placements_ = {stage_.place(*body, 0), stage_.place(*body, stage_.duration)};
        }
        const auto& [start, end] = placements_;
        const Vec3d carried = (end.to_world(start.to_body(point)) - point) / stage_.duration;
        // The solver adds a rim's velocity to its body's, so that is taken off here.
        const Vec3d rim = (start.spin + end.spin) * (state.radius / 2);
        const Vec3d velocity = carried + stage_.belt_velocity(surface, wall.normal) + cross(wall.normal, rim);
        tile_.groups[place.group].b[place.lane] =
            add_body({cast<float>(velocity), 0, cast<float>(rim), cast<float>(carried * sub_step_), {}});
        bodies_.flags[body_at(tile_.groups[place.group].a[place.lane])].driven = true;
        return carried;
    }

    void fill_collider_contact(const SolverTile::ColliderContact& link, const TaggedNearest& wall) {
        const std::uint32_t body = body_at(tile_.groups[link.place.group].a[link.place.lane]);
        const BodyState& state = bodies_.states[body];
        const SurfaceProperties& surface = stage_.surfaces[wall.tag.collider];
        const ContactGeometry contact =
            collider_geometry(stage_, state, wall, add_moving_point(link.place, state, wall));
        const ContactLaw& law = law_of(body, surface.material);
        const CachedContact* cached = take_cached(body, wall);
        fill(link.place, contact, law, cached != nullptr ? *cached : CachedContact{});
        if (contact.gap < -tolerance::slop * contact.size && (cached != nullptr ? cached->initial : is_placed(body))) {
            mark_initial(link.place);
        } else if (cached == nullptr && surface.sticking > 0 &&
                   !context_.particles.supports[bodies_.infos[body].slot].holds(wall.tag.collider)) {
            tile_.groups[link.place.group].rest_speed[link.place.lane] = 0;  // Even a slow first touch may stick.
        }
        if (surface.measures_load) tile_.impulse_sums.push_back({link});
    }

    void fill(ContactLane place, const ContactGeometry<double>& contact, const ContactLaw& law,
              const CachedContact& cached) {
        ContactGroup& group = tile_.groups[place.group];
        RollingGroup* rolling = tile_.rolling_of(place.group);
        tile_.may_strike[place.group] |= LaneSet(contact.mass_ratio_a > 0) << place.lane;
        put_law(law, group, rolling, place.lane);
        put_forces(cached, 1, group, rolling, place.lane);
        write_constraint(stage_, contact, sub_step_, group, rolling, OneLaneOfGroup{place.lane});
    }

    const SolverContext& context_;
    const Stage& stage_;
    SolverBodies& bodies_;
    SolverTile& tile_;
    SolverScratch& scratch_;
    double sub_step_ = stage_.duration / tile_.sub_steps, step_fall_ = length(stage_.gravity) * square(stage_.duration);
    std::uint32_t taken_by_ = no_index;
    std::vector<const CachedContact*> taken_;  ///< By that body.
    const KinematicBody* placed_body_ = nullptr;
    std::array<KinematicState, 2> placements_{};  ///< Of that kinematic body, at the start and the end of the stage.
};

}  // namespace

void build_constraints(const SolverContext& context, SolverBodies& bodies, SolverTile& tile,
                       const SolvedMotion& motion) {
    ConstraintBuilder(context, bodies, tile).build(motion.sweep_radius);
}

void add_near_pairs(const SolverContext& context, SolverBodies& bodies, SolverTile& tile) {
    const BodyPairs& near = bodies.take_near(context, tile.watched, 0);
    if (near.size == 0) return;
    ConstraintBuilder builder(context, bodies, tile);
    for (std::uint32_t pair = 0; pair < near.size; ++pair) builder.add_pair(near.a[pair], near.b[pair]);
}

}  // namespace carom::engine

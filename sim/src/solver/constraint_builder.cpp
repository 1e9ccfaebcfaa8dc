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
constexpr ContactGeometry<double> idle_geometry{{1, 0, 0}, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0};

/// Fills in the constraints of one tile.
class ConstraintBuilder {
public:
    ConstraintBuilder(const SolverContext& context, SolverBodies& bodies, SolverTile& tile)
        : context_(context), stage_(context.stage), bodies_(bodies), tile_(tile), scratch_(context.scratch()) {}

    void build(double* sweep_radii) {
        tile_.impacts.clear();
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
            with_simd(
                [&](auto simd) { fill_pairs<simd()>(sources, tile_.groups[group], tile_.rolling_of(group), flags); });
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
        review_pair(place);
    }

private:
    /// Adds a point of a collider, and returns its offset.
    std::uint32_t add_body(const SolverBody& body) {
        const std::uint32_t index = std::atomic_ref(bodies_.moving_count).fetch_add(1, std::memory_order_relaxed);
        bodies_.moving[index] = body;
        return offset_of(index);
    }

    [[nodiscard]] const ContactLaw& law_of(std::uint32_t body, MaterialIndex other) const {
        return stage_.law(bodies_.infos[body].material, other);
    }

    /// How far off a collider may be that a body comes to touch.
    [[nodiscard]] double collider_range(const BodyState& state, const Margins& margins) const {
        const double own = margins.radius + length(state.velocity) * stage_.duration;
        double margin = max(max(2 * tuning::watch_margin * state.radius, step_fall_), margins.touch);
        visit_kinematic_bodies(stage_, {state.position, {}, own + margin}, 0, [&](const KinematicBody& body) {
            if (body.moves && !body.senses && body.travel < infinity)
                margin = max(margin, min(body.travel, tuning::largest_collider_margin * state.radius));
        });
        return own + margin;
    }

    void find_collider_contacts(double* sweep_radii) {
        const ParticlesView& particles = context_.particles;
        QueryBatch& batch = scratch_.batch;
        std::array<Mask, SolverTile::size> masks;
        const std::span balls = batch.reset(tile_.end - tile_.first);
        for (std::uint32_t index = 0; index < balls.size(); ++index) {
            const BodyState& state = bodies_.states[tile_.first + index];
            const BodyInfo& info = bodies_.infos[tile_.first + index];
            const Margins margins(stage_, {.radius = state.radius}, state.position);
            const double range = collider_range(state, margins);
            balls[index] = ball_around(stage_, state.position, range);
            masks[index] = info.mask;
            context_.cache.prefetch_range(info.contacts.first);
            prefetch(&context_.partners[info.contacts.first]);
            sweep_radii[info.slot] = margins.sweep_radius(range, max(tuning::give * state.radius, margins.slack));
        }
        batch.find_near(stage_, masks);

        scratch_.collider_contacts.clear();
        for (std::uint32_t index = 0; index < balls.size(); ++index) {
            const std::uint32_t body = tile_.first + index, slot = bodies_.infos[body].slot;
            if (batch.is_alone(index) && particles.supports[slot].empty()) continue;
            const Ball ball = particles.ball_at(slot);
            const Vec3d& position = bodies_.states[body].position;
            const Margins margins(stage_, ball, position);
            const Manifold near = batch.near(stage_, index, margins.slack, ball.mask);
            end_lost_supports(stage_, ball, position, near, particles.supports[slot], context_.events());
            if (near.count == 0) continue;
            sweep_radii[slot] =
                margins.sweep_radius(near.items[0].distance, max(tuning::give * ball.radius, margins.slack));
            for (const TaggedNearest& surface : near) scratch_.collider_contacts.emplace_back(body, surface);
        }
    }

    void idle_spare_lanes(std::uint32_t group) {
        for (unsigned lane = tile_.flags[group].size; lane < ContactGroup::width; ++lane) {
            tile_.groups[group].a[lane] = tile_.groups[group].b[lane] = tile_.static_body;
            fill({group, lane}, idle_geometry, {}, {});
        }
    }

    /// Gives a normal to centres that coincide, and notes an impact.
    void review_pair(ContactLane place) {
        ContactGroup& group = tile_.groups[place.group];
        const std::uint32_t a = body_at(group.a[place.lane]), b = body_at(group.b[place.lane]);
        const ContactGeometry contact = pair_geometry(stage_, bodies_.states[a], bodies_.states[b]);
        if (contact.coincides()) {
            const Vec3d normal = parting_direction(stage_, bodies_.infos[a].id, bodies_.infos[b].id);
            for (int axis = 0; axis < 3; ++axis) group.normal[axis][place.lane] = float(normal[axis]);
        } else if ((tile_.flags[place.group].is_cached >> place.lane & 1) == 0 && !is_scaled(a) && !is_scaled(b)) {
            note_impact({place, {no_index}}, contact, law_of(a, bodies_.infos[b].material));
        }
    }

    [[nodiscard]] bool is_scaled(std::uint32_t body) const {
        return bodies_.states[body].inertia != context_.particles.mass[bodies_.infos[body].slot];
    }

    /// A collider's triangles come and go, so its cached contact is known by its normal. Each is given out once.
    [[nodiscard]] std::optional<CachedContact> take_cached(ContactRange range, const TaggedNearest& wall) const {
        CachedContact* best = nullptr;
        double likeness = tuning::same_normal;
        for (CachedContact& cached : context_.cache.of(range)) {
            const double alike = dot(cast<double>(cached.normal), wall.normal);
            if (!cached.pair && cached.other == wall.tag.collider && alike > likeness) best = &cached, likeness = alike;
        }
        if (best == nullptr) return std::nullopt;
        const CachedContact taken = *best;
        best->normal = {};
        return taken;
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
            add_body({cast<float>(velocity), 0, cast<float>(rim), 0, cast<float>(carried * sub_step_), {}});
        return carried;
    }

    void fill_collider_contact(const SolverTile::ColliderContact& link, const TaggedNearest& wall) {
        const std::uint32_t body = body_at(tile_.groups[link.place.group].a[link.place.lane]);
        const BodyState& state = bodies_.states[body];
        const SurfaceProperties& surface = stage_.surfaces[wall.tag.collider];
        const ContactGeometry contact =
            collider_geometry(stage_, state, wall, add_moving_point(link.place, state, wall));
        const ContactLaw& law = law_of(body, surface.material);
        const std::optional<CachedContact> cached = take_cached(bodies_.infos[body].contacts, wall);
        fill(link.place, contact, law, cached.value_or(CachedContact{}));
        if (!cached && !is_scaled(body)) note_impact(link, contact, law);
        if (surface.measures_load) tile_.impulse_sums.push_back({link});
    }

    void note_impact(const SolverTile::ColliderContact& link, const ContactGeometry<double>& contact,
                     const ContactLaw& law) {
        if (!contact.closes(stage_.duration) || contact.approach <= resting_speed(stage_, law, contact.normal, true))
            return;
        tile_.impacts.push_back(
            {link, float(max(contact.gap, 0.0) / contact.approach), float(contact.approach), float(law.restitution)});
    }

    void fill(ContactLane place, const ContactGeometry<double>& contact, const ContactLaw& law,
              const CachedContact& cached) {
        ContactGroup& group = tile_.groups[place.group];
        RollingGroup* rolling = tile_.rolling_of(place.group);
        put_law(law, group, rolling, place.lane);
        put_forces(cached, 1, group, rolling, place.lane);
        write_constraint(contact, sub_step_, group, rolling, OneLaneOfGroup{place.lane});
    }

    const SolverContext& context_;
    const Stage& stage_;
    SolverBodies& bodies_;
    SolverTile& tile_;
    SolverScratch& scratch_;
    double sub_step_ = stage_.duration / tuning::sub_steps, step_fall_ = length(stage_.gravity) * square(stage_.dt);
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

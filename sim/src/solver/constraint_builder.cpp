#include <atomic>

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
        tile_.joint_contacts.clear();
        tile_.static_body = add_body({});
        find_collider_contacts(context_, bodies_, tile_, sweep_radii);
        if (stage_.has_clumps) find_sphere_pairs(context_, bodies_, tile_);
        colour_contacts(context_, bodies_, tile_);

        const PairSources sources{stage_,
                                  stage_.has_clumps ? bodies_.spheres.states.data() : bodies_.states.data(),
                                  bodies_.spheres.first.data(),
                                  bodies_.infos.data(),
                                  context_.cache.contacts.data(),
                                  context_.partners.data(),
                                  sub_step_};
        for (std::uint32_t group = 0; group < tile_.flags.size(); ++group) {
            if (group + 1 < tile_.flags.size()) prefetch(&tile_.groups[group + 1]);
            GroupFlags& flags = tile_.flags[group];
            ArmGroup* const arms = tile_.arms_of(group);
            tile_.may_strike[group] = with_simd([&](auto simd) {
                return fill_pairs<simd()>(sources, tile_.groups[group], tile_.rolling_of(group), arms, flags);
            });
            for_lanes(arms != nullptr ? flags.pairs : 0, [&](unsigned lane) {
                put_arms({group, lane}, bodies_.spheres.offset_at(arms->sphere_a[lane]),
                         bodies_.spheres.offset_at(arms->sphere_b[lane]));
            });
            for_lanes(flags.odd, [&](unsigned lane) { review_pair({group, lane}); });
            idle_spare_lanes(group);
        }
        for (std::size_t index = 0; index < tile_.collider_contacts.size(); ++index)
            fill_collider_contact(tile_.collider_contacts[index], scratch_.collider_contacts[index]);
        if (!tile_.joint_contacts.empty() && tile_.touched.back() != tile_.last_of_batch && !tile_.is_small)
            tile_.touched.push_back(tile_.last_of_batch);
    }

    /// Adds a pair that has come near during the solve: of spheres if there are clumps, and otherwise of bodies.
    void add_pair(std::uint32_t one, std::uint32_t two) {
        const auto body_of = [&](std::uint32_t offset) {
            return stage_.has_clumps ? bodies_.spheres.owner[body_at(offset)] : offset;
        };
        const ContactLane place = colour_pair(context_, tile_, body_of(one), body_of(two));
        if (place.lane == 0) idle_spare_lanes(place.group);
        const std::uint32_t a = body_at(one), b = body_at(two);
        if (ArmGroup* arms = tile_.arms_of(place.group)) {
            arms->sphere_a[place.lane] = a, arms->sphere_b[place.lane] = b;
            return fill_late_spheres(place, a, b);
        }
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
        if (stage_.has_clumps) bodies_.rotations[index] = {};
        return offset_of(index);
    }

    [[nodiscard]] const ContactLaw& law_of(std::uint32_t body, MaterialIndex other) const {
        return stage_.law(bodies_.infos[body].material, other);
    }

    void idle_spare_lanes(std::uint32_t group) {
        for (unsigned lane = tile_.flags[group].size; lane < ContactGroup::width; ++lane) {
            tile_.groups[group].a[lane] = tile_.groups[group].b[lane] = tile_.static_body;
            fill({group, lane}, idle_geometry, {}, {});
            if (ArmGroup* arms = tile_.arms_of(group)) put_arm(*arms, lane, {}, 1, {}, 1);
        }
    }

    static void put_arm(ArmGroup& arms, unsigned lane, const Vec3f& arm_a, float radius_a, const Vec3f& arm_b,
                        float radius_b) {
        for (int axis = 0; axis < 3; ++axis) arms.arm_a[axis][lane] = arm_a[axis], arms.arm_b[axis][lane] = arm_b[axis];
        arms.radius_a[lane] = radius_a, arms.radius_b[lane] = radius_b;
        arms.mobility[lane] = arms.sliding_mobility[lane] = 1;
    }

    /// Turns a contact that has been filled in as one of balls into one of spheres at these offsets from their bodies.
    void put_arms(ContactLane place, const Vec3f& offset_a, const Vec3f& offset_b) {
        const auto [index, lane] = place;
        const ContactGroup& group = tile_.groups[index];
        ArmGroup& arms = tile_.arms[index];
        const std::uint32_t a = body_at(group.a[lane]), b = body_at(group.b[lane]);
        const float per_a = bodies_.rotations[a].per_radius, per_b = bodies_.rotations[b].per_radius;
        put_arm(arms, lane, offset_a * per_a,
                per_a > 0 ? float(bodies_.spheres.states[arms.sphere_a[lane]].radius) * per_a : 1, offset_b * per_b,
                per_b > 0 ? float(bodies_.spheres.states[arms.sphere_b[lane]].radius) * per_b : 1);
        RollingGroup* rolling = tile_.rolling_of(index);
        if (rolling == nullptr || per_a + per_b == 0) return;
        rolling->lever_a[lane] *= arms.radius_a[lane], rolling->lever_b[lane] *= arms.radius_b[lane];
        const float mobility = group.mass_ratio_a[lane] * bodies_.moving[a].response * square(rolling->lever_a[lane]) +
                               group.mass_ratio_b[lane] * bodies_.moving[b].response * square(rolling->lever_b[lane]);
        rolling->rolling_mass[lane] = mobility > 0 ? 1 / mobility : 0;  // Nothing rolls on a point.
    }

    /// Gives two spheres their constraint where they have come to during the solve.
    void fill_late_spheres(ContactLane place, std::uint32_t one, std::uint32_t two) {
        const SolverSpheres& spheres = bodies_.spheres;
        const std::uint32_t a = body_at(spheres.owner[one]), b = body_at(spheres.owner[two]);
        const Vec3f offset_a = rotate(bodies_.rotations[a].turned, spheres.offset_at(one)),
                    offset_b = rotate(bodies_.rotations[b].turned, spheres.offset_at(two));
        BodyState moved = spheres.states[one];
        moved.position += cast<double>((bodies_.histories[a].travel + (offset_a - spheres.offset_at(one))) -
                                       (bodies_.histories[b].travel + (offset_b - spheres.offset_at(two))));
        fill(place, pair_geometry(stage_, moved, spheres.states[two]), law_of(a, bodies_.infos[b].material), {});
        put_arms(place, offset_a, offset_b);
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
        // The spheres of two clumps that were born deep in each other may push all ways, and so lock them together.
        const bool interlocks = stage_.has_clumps && (tile_.flags[place.group].initial >> place.lane & 1) != 0 &&
                                group.gap[place.lane] < group.slop[place.lane] * (-tolerance::drift / tolerance::slop);
        if (!interlocks && length_squared(vector_at(group.normal, place.lane)) > 1 - 1e-5F) return;
        const Vec3d offset = stage_.nearest_image(bodies_.states[a].position - bodies_.states[b].position);
        const bool coincide =
            length(offset) <= tuning::coincident * (bodies_.states[a].radius + bodies_.states[b].radius);
        const Vec3d normal = interlocks && !coincide
                                 ? normalized(offset)
                                 : parting_direction(stage_, bodies_.infos[a].id, bodies_.infos[b].id);
        for (int axis = 0; axis < 3; ++axis) group.normal[axis][place.lane] = float(normal[axis]);
    }

    /// A collider's triangles come and go, so its cached contact is known by its normal. Each is given out once.
    [[nodiscard]] const CachedContact* take_cached(const NearCollider& near) {
        const auto& [body, sphere, wall] = near;
        if (std::exchange(taken_by_, body) != body) taken_.clear();
        const CachedContact* best = nullptr;
        double likeness = tuning::same_normal;
        for (const CachedContact& cached : context_.cache.of(bodies_.infos[body].contacts)) {
            const double alike = dot(cast<double>(cached.normal), wall.normal);
            if (!cached.pair && cached.other == wall.tag.collider && cached.sphere == sphere && alike > likeness &&
                std::ranges::count(taken_, &cached) == 0)
                best = &cached, likeness = alike;
        }
        return taken_.emplace_back(best);
    }

    /// How the point of a collider that a ball touches moves through the stage, apart from a belt's running.
    struct PointMotion {
        Vec3d velocity{}, rim{};
    };

    [[nodiscard]] PointMotion motion_of(const SurfaceProperties& surface, const Vec3d& point, double radius) {
        if (!stage_.moves(surface)) return {};
        const KinematicBody* body = &stage_.body_at(surface, point, 0);
        if (std::exchange(placed_body_, body) != body)
            placements_ = {stage_.place(*body, 0), stage_.place(*body, stage_.duration)};
        const auto& [start, end] = placements_;
        return {(end.to_world(start.to_body(point)) - point) / stage_.duration, (start.spin + end.spin) * (radius / 2)};
    }

    /// Makes the touched point of a moving collider, a belt or a joint the second body of a contact.
    void add_moving_point(ContactLane place, const SurfaceProperties& surface, const Vec3d& normal,
                          const PointMotion& motion) {
        // The solver adds a rim's velocity to its body's, so that is taken off here.
        const Vec3d velocity = motion.velocity + stage_.belt_velocity(surface, normal) + cross(normal, motion.rim);
        tile_.groups[place.group].b[place.lane] =
            add_body({cast<float>(velocity), 0, cast<float>(motion.rim), cast<float>(motion.velocity * sub_step_), {}});
        bodies_.flags[body_at(tile_.groups[place.group].a[place.lane])].driven = true;
    }

    /// Lists a contact with a joint, and gives the joint its share of the contact's mass.
    const SolverTile::JointContact& add_joint_contact(ContactLane place, const SurfaceProperties& surface,
                                                      const Vec3d& point, PointMotion motion,
                                                      ContactGeometry<double>& contact) {
        const StageJoint& joint = stage_.joints[surface.joint];
        const JointAxis axis = stage_.joint_axis(surface, point, 0);
        const Vec3d direction = axis.velocity_at(point), rim = axis.spin() * contact.size;
        const double speed = (joint.pose.end - joint.pose.start) / stage_.duration;
        motion =
            joint.driven ? PointMotion{motion.velocity - direction * speed, motion.rim - rim * speed} : PointMotion{};
        contact.mass_ratio_a = 1 / (1 + contact.mass * joint.inverse_mass * square(dot(direction, contact.normal)));
        contact.mass *= contact.mass_ratio_a;
        return tile_.joint_contacts.emplace_back(
            SolverTile::JointContact{place, surface.joint, direction, rim,
                                     cast<float>(motion.velocity + stage_.belt_velocity(surface, contact.normal)),
                                     cast<float>(motion.rim), cast<float>(motion.velocity * sub_step_), contact.mass});
    }

    /// Friction moves a joint too. That counts twice, since it is solved from the same speed as the normal impulse.
    void add_joint_mobility(const SolverTile::JointContact& link, const ContactGeometry<double>& contact) {
        const auto [group, lane] = link.place;
        const double share = contact.mass * stage_.joints[link.joint].inverse_mass;
        const double sliding =
            contact.mass_ratio_a + 2 * share * length_squared(reject(link.direction, contact.normal));
        tile_.groups[group].tangent_mass[lane] = float(1 / (sliding + contact.mass_ratio_a * contact.response_a));
        if (ArmGroup* arms = tile_.arms_of(group)) arms->sliding_mobility[lane] = float(sliding);
        if (RollingGroup* rolling = tile_.rolling_of(group))
            rolling->rolling_mass[lane] /=
                float(1 + rolling->rolling_mass[lane] * 2 * share * length_squared(link.rim));
    }

    void fill_collider_contact(const SolverTile::ColliderContact& link, const NearCollider& near) {
        const auto& [body, sphere, wall] = near;
        const std::uint32_t index = stage_.has_clumps ? bodies_.spheres.first[body] + sphere : 0;
        const BodyState& state = stage_.has_clumps ? bodies_.spheres.states[index] : bodies_.states[body];
        const SurfaceProperties& surface = stage_.surfaces[wall.tag.collider];
        const Vec3d point = wall.surface_point(state.position);
        const PointMotion motion = motion_of(surface, point, state.radius);
        if (stage_.moves(surface) || surface.belt != no_index || surface.joint != no_index)
            add_moving_point(link.place, surface, wall.normal, motion);

        ContactGeometry contact = collider_geometry(stage_, state, wall, motion.velocity);
        const SolverTile::JointContact* joint =
            surface.joint != no_index ? &add_joint_contact(link.place, surface, point, motion, contact) : nullptr;
        const CachedContact* cached = take_cached(near);
        fill(link.place, contact, law_of(body, surface.material), cached != nullptr ? *cached : CachedContact{});
        if (ArmGroup* arms = tile_.arms_of(link.place.group)) {
            arms->sphere_a[link.place.lane] = index;
            put_arms(link.place, bodies_.spheres.offset_at(index), {});
        }
        if (joint != nullptr) add_joint_mobility(*joint, contact);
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
    double sub_step_ = stage_.duration / tile_.sub_steps;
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

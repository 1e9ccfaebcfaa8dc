// Impacts inside islands. Each is a binary impact by the same functions as in free flight, taken at its time within a
// sub-step. It may start the next, and so a pulse passes from grain to grain and keeps its energy if they are elastic
// (Guendelman et al., "Nonconvex rigid bodies with stacking", 2003).
#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/contact/rigid_impact.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// One contact that may be closing fast.
class Impact {
public:
    Impact(const SolverContext& context, SolverBodies& bodies, SolverTile& tile, ContactLane place, unsigned sub_step,
           const SolverTile::JointContact* joint = nullptr)
        : context_(context),
          stage_(context.stage),
          bodies_(bodies),
          tile_(tile),
          place_(place),
          joint_(joint),
          duration_(stage_.duration / tile.sub_steps),
          start_(duration_ * sub_step) {}

    /// Returns how far the change of velocity moves a grain in one sub-step, over the contact's size.
    double resolve() {
        const double slow = impact_speed(group_.rest_speed[place_.lane], group_.normal_impulse[place_.lane]);
        if (!(approach() > slow) || !advance_to_touch() || !(approach() > slow)) return 0;

        const bool pair = b_ < bodies_.size;
        const double size = group_.slop[place_.lane] / tolerance::slop;
        if (pair || state_.radius > 0) {
            float& rate = bodies_.outcomes[a_].urgent_rate;
            rate = max(rate, float(approach() / (tuning::impact_travel * size)));
        }
        return (pair ? resolve_pair() : resolve_collider()) * duration_ / size;
    }

private:
    [[nodiscard]] double approach() const { return -dot(velocity_, normal_); }

    using ArmLanes = Lanes (ArmGroup::*)[3];

    // Of the sphere that touches.
    [[nodiscard]] Vec3f velocity_of(std::uint32_t body, ArmLanes arm) const {
        const BodyHistory& history = bodies_.histories[body];
        return arms_ != nullptr ? history.velocity + cross(history.rim, vector_at(arms_->*arm, place_.lane))
                                : history.velocity;
    }
    [[nodiscard]] Vec3f shift_of(std::uint32_t body, ArmLanes arm) const {
        if (arms_ == nullptr) return bodies_.moving[body].shift;
        const BodyRotation& rotation = bodies_.rotations[body];
        return bodies_.moving[body].shift + cross(rotation.turn, vector_at(arms_->*arm, place_.lane)) * rotation.radius;
    }

    [[nodiscard]] bool is_clump(std::uint32_t body) const {
        return arms_ != nullptr && bodies_.rotations[body].per_radius > 0;
    }

    /// A clump, or a particle on a joint, that flight has handed over would only be handed over again. So once it has
    /// had an impact here, the result counts as if it had been loaded.
    void keep_if_handed_over(std::uint32_t body) const {
        if ((context_.particles.status[bodies_.infos[body].slot] & status::in_island) == 0) return;
        raise_flag(bodies_.flags[body].loaded);
        raise_flag(bodies_.islands[bodies_.island_of[body]].loaded);
    }

    [[nodiscard]] RigidBody rigid_body(std::uint32_t body) const {
        const BodyState& state = bodies_.states[body];
        RigidBody rigid = RigidBody::of_ball(state.mass, state.radius, cast<double>(bodies_.histories[body].velocity),
                                             impact_body(body).spin);
        if (is_clump(body))
            rigid.inverse_inertia = bodies_.rotations[body].response() * (rigid.inverse_mass / square(state.radius));
        return rigid;
    }

    /// From the first body's centre to the point of contact.
    [[nodiscard]] Vec3d arm() const {
        const auto [offset, radius] = bodies_.sphere_of(tile_, place_);
        return offset - normal_ * radius;
    }

    /// Finds the delay and the normal of the touch, and returns whether that falls in this sub-step. The gap follows
    /// the curve of the surfaces, or a grain would strike an edge or a grain that it only passes.
    bool advance_to_touch() {
        // Earlier impacts of this sub-step have put a kink in the paths.
        Vec3d earlier = cast<double>(shift_of(a_, &ArmGroup::arm_a) -
                                     (b_ < bodies_.size ? shift_of(b_, &ArmGroup::arm_b) : Vec3f{}));
        if (joint_ != nullptr) earlier -= joint_->direction * bodies_.joints[joint_->joint].shift;
        const double gap = max(group_.gap[place_.lane] + dot(earlier, normal_), 0.0);
        const double curvature = group_.curvature[place_.lane];
        const double closing_squared =
            square(approach()) - 2 * gap * curvature * length_squared(reject(velocity_, normal_));
        if (closing_squared < 0) return false;
        delay_ = 2 * gap / (approach() + sqrt(closing_squared));
        if (!(delay_ <= duration_)) return false;
        // Grains that overlap would give a time before that of the impact that has set one of them going.
        const float cause = max(bodies_.histories[a_].last_impact, bodies_.histories[b_].last_impact);
        delay_ = clamp(cause - start_, delay_, duration_);
        normal_ = normalized(normal_ + (earlier + velocity_ * delay_) * curvature);
        return true;
    }

    [[nodiscard]] ImpactBody<double> impact_body(std::uint32_t body) const {
        const BodyState& state = bodies_.states[body];
        return {1 / state.mass, state.radius,
                state.radius > 0 ? cast<double>(bodies_.histories[body].rim) * (1 / state.radius) : Vec3d{}};
    }

    [[nodiscard]] Vec3d point() const {
        const BodyHistory& history = bodies_.histories[a_];
        const Vec3f move = history.travel + bodies_.moving[a_].shift + history.velocity * float(delay_);
        return state_.position + cast<double>(move) + arm();
    }

    /// The warm start must not repeat an impact, so its change goes into the body's history too. Returns its size.
    [[nodiscard]] double apply(std::uint32_t index, const Rebound<double>& rebound) const {
        SolverBody& body = bodies_.moving[index];
        BodyHistory& history = bodies_.histories[index];
        const Vec3f change = cast<float>(rebound.velocity_change),
                    rim = cast<float>(rebound.spin * bodies_.states[index].radius);
        float size = max_norm(change);
        if (arms_ != nullptr) redirect_spheres(bodies_, index, change, rim - history.rim, float(2 * duration_));
        if (is_clump(index)) {
            BodyRotation& rotation = bodies_.rotations[index];
            rotation.turn -= (rim - history.rim) * (rotation.per_radius * float(delay_));
            size = max(size, max_norm(rim - history.rim) / 2);
        }
        body.velocity += change;
        body.rim += rim - history.rim;
        body.shift -= change * float(delay_);
        body.ahead += change * float(2 * duration_);
        history.velocity += change;
        history.rim = rim;
        history.last_impact = float(start_ + delay_) * (1 + 0x1p-23F);
        return size;
    }

    double resolve_pair() {
        const BodyInfo &one = bodies_.infos[a_], &two = bodies_.infos[b_];
        const ContactLaw& law = stage_.law(one.material, two.material);
        const auto [impulse, rebound_a, rebound_b] =
            is_clump(a_) || is_clump(b_) ? bounce_clumps(law) : bounce_balls(law);
        if (context_.keeps_events) {
            tile_.impacts.push_back({a_, pair_event(stage_, EventKind::impact, start_ + delay_, one.id, two.id, point(),
                                                    normal_, approach(), impulse)});
        } else {
            ++bodies_.outcomes[a_].unlogged_impacts;
        }
        bodies_.flags[a_].struck = bodies_.flags[b_].struck = true;
        return max(apply(a_, rebound_a), apply(b_, rebound_b));
    }

    /// The normal impulse, and what it does to each body.
    using PairRebound = std::tuple<double, Rebound<double>, Rebound<double>>;

    [[nodiscard]] PairRebound bounce_balls(const ContactLaw& law) const {
        const ImpactBody<double> a = impact_body(a_), b = impact_body(b_);
        const Impulse impulse = impact_impulse(velocity_, normal_, law.restitution, law.friction, a, b);
        return {impulse.normal, a.rebound(impulse, normal_), b.rebound({impulse.normal, -impulse.friction}, -normal_)};
    }

    [[nodiscard]] PairRebound bounce_clumps(const ContactLaw& law) const {
        keep_if_handed_over(is_clump(a_) ? a_ : b_), keep_if_handed_over(is_clump(b_) ? b_ : a_);
        RigidBody a = rigid_body(a_), b = rigid_body(b_);
        const Vec3d arm_b =
            (cast<double>(vector_at(arms_->arm_b, place_.lane)) + normal_ * double(arms_->radius_b[place_.lane])) *
            bodies_.states[b_].radius;
        const Vec3d impulse = bounce_pair(a, arm(), b, arm_b, normal_, law.restitution, law.friction);
        return {dot(impulse, normal_), {impulse * a.inverse_mass, a.spin, 0}, {impulse * -b.inverse_mass, b.spin, 0}};
    }

    /// The rebound from a collider, if that has a joint or the particle is a clump. `surface` is the collider's
    /// velocity.
    [[nodiscard]] std::pair<Rebound<double>, Load> bounce_rigid(const Ball& ball, std::uint32_t occasion,
                                                                const Tag& tag, const Vec3d& surface) {
        ColliderTouch touch{tag, point(), normal_, arm(), bodies_.sphere_of(tile_, place_).radius, surface};
        if (joint_ != nullptr) {
            const SolverJoint& joint = bodies_.joints[joint_->joint];
            touch.joint = JointResponse::of(stage_.joints[joint_->joint], {joint.travel, joint.last_speed},
                                            joint_->direction, normal_);
        }
        keep_if_handed_over(a_);
        const RigidBody before = rigid_body(a_);
        RigidBody body = before;
        const Vec3d impulse = bounce_off_collider(stage_, ball, occasion, touch, false, body);
        if (joint_ != nullptr) {
            strike_joint(stage_, bodies_, joint_->joint, touch.joint.recoil(impulse), delay_);
            bodies_.flags[a_].struck = true;
        }
        return {{impulse * body.inverse_mass, body.spin, dot(impulse, normal_)}, impact_load(touch, before, impulse)};
    }

    double resolve_collider() {
        const Tag tag = std::ranges::find(tile_.collider_contacts, place_, &SolverTile::ColliderContact::place)->tag;
        const SurfaceProperties& surface = stage_.surfaces[tag.collider];
        const Ball ball = context_.particles.ball_at(bodies_.infos[a_].slot);
        const ContactLaw& law = stage_.law(ball.material, surface.material);
        // A sub-step's velocity is that of the middle of the last one, and a collider does not fall along.
        const Vec3d relative = velocity_ + cross(normal_, cast<double>(bodies_.histories[b_].rim)) +
                               stage_.gravity * (joint_ != nullptr ? 0 : duration_ / 2 + delay_);
        const Vec3d spin = impact_body(a_).spin, rim = spin * ball.radius;
        const double speed = -dot(relative, normal_), time = start_ + delay_;
        const auto report = [&](EventKind kind, double impulse) -> SolverTile::Report {
            return {a_, collider_event(stage_, kind, ball, time, tag, point(), normal_, speed, impulse)};
        };

        // The first touch of a sticking surface comes here however slow it is.
        const double slow = resting_speed(stage_, bodies_.sphere_of(tile_, place_).radius, law.restitution);
        group_.rest_speed[place_.lane] = float(slow);
        // It counts down, so that no draw repeats one of the time-of-impact solver.
        const std::uint32_t occasion = ~bodies_.outcomes[a_].collider_impacts++;
        if (bodies_.flags[a_].absorbed) return 0;
        if (absorbs(stage_, ball, occasion, surface)) {
            bodies_.flags[a_].absorbed = true;
            SolverTile::Report& removal = tile_.removals.emplace_back(report(EventKind::absorb, ball.mass * speed));
            if (surface.counts)
                removal.load =
                    for_tally(stage_, absorption_load(tag, point(), normal_, ball, relative, rim, stage_.start + time),
                              normal_, time);
            return apply(a_, {-relative, spin, 0});
        }
        if (speed <= slow) return 0;

        Rebound<double> rebound;
        Load load;
        if (joint_ != nullptr || is_clump(a_)) {
            std::tie(rebound, load) =
                bounce_rigid(ball, occasion, tag, cast<double>(velocity_of(a_, &ArmGroup::arm_a)) - relative);
        } else {
            rebound = bounce_off_collider(stage_, ball, occasion, surface, law, normal_, relative, spin);
            load = impact_load(tag, point(), normal_, ball.mass, relative, rim, relative + rebound.velocity_change);
        }
        SolverTile::Report& impact = tile_.impacts.emplace_back(report(EventKind::impact, rebound.normal_impulse));
        if (surface.measures_load) impact.load = for_tally(stage_, load, normal_, time);
        return apply(a_, rebound);
    }

    const SolverContext& context_;
    const Stage& stage_;
    SolverBodies& bodies_;
    SolverTile& tile_;
    ContactLane place_;
    const SolverTile::JointContact* joint_;
    double duration_, start_;  ///< Of the sub-step.
    double delay_ = 0;         ///< From its start to the impact.

    ContactGroup& group_ = tile_.groups[place_.group];
    const ArmGroup* arms_ = tile_.arms_of(place_.group);
    std::uint32_t a_ = body_at(group_.a[place_.lane]), b_ = body_at(group_.b[place_.lane]);
    const BodyState& state_ = bodies_.states[a_];
    Vec3d normal_ = normalized(cast<double>(vector_at(group_.normal, place_.lane)));
    Vec3d velocity_ = cast<double>(velocity_of(a_, &ArmGroup::arm_a) - velocity_of(b_, &ArmGroup::arm_b));
};

/// Each impact would otherwise wait for its contact, and then for its bodies.
[[gnu::always_inline]] inline void prefetch_candidates(const SolverBodies& bodies, const SolverTile& tile) {
    for (std::size_t group = 0; group < tile.may_strike.size(); ++group) {
        if (tile.may_strike[group] != 0) tile.groups[group].prefetch_normal_part();
    }
    for (std::size_t group = 0; group < tile.may_strike.size(); ++group) {
        for (LaneSet lanes = tile.may_strike[group]; lanes != 0; lanes &= lanes - 1) {
            const int lane = std::countr_zero(lanes);
            for (const std::uint32_t body :
                 {body_at(tile.groups[group].a[lane]), body_at(tile.groups[group].b[lane])}) {
                prefetch(&bodies.histories[body]);
                if (body < bodies.size) prefetch(&bodies.states[body]), prefetch(&bodies.infos[body]);
            }
        }
    }
}

}  // namespace

bool resolve_impacts(const SolverContext& context, SolverBodies& bodies, SolverTile& tile, unsigned sub_step,
                     bool all) {
    const auto duration = float(context.stage.duration / tile.sub_steps);
    if (!all) prefetch_candidates(bodies, tile);
    double hardest = 0;
    for (const SolverTile::JointContact& contact : tile.joint_contacts) {
        move_joint_point(bodies, tile, contact);
        hardest = max(hardest, Impact(context, bodies, tile, contact.place, sub_step, &contact).resolve());
    }
    for (std::uint32_t group = tile.joint_groups(); group < tile.may_strike.size(); ++group) {
        const auto find = [&](auto simd) {
            return find_impacts<simd()>(tile.range(0, tile.groups.size()), bodies.histories.data(), duration, group);
        };
        for_lanes(all ? with_simd(find) : tile.may_strike[group], [&](unsigned lane) {
            hardest = max(hardest, Impact(context, bodies, tile, {group, lane}, sub_step).resolve());
        });
    }
    return hardest > (tile.is_small ? 0 : tuning::passed_on_depth * tolerance::slop);
}

}  // namespace carom::engine

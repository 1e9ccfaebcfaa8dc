#include "sim/src/solver/iterations.hpp"

#include "sim/src/contact/contact_law.hpp"
#include "sim/src/solver/simd/rotations.hpp"

// Every instruction set must round alike here: nothing is fused.
namespace carom::engine {
namespace {

using Vectors = Vec3<Floats>;

/// The coefficients of a soft constraint, as in Catto's "Solver2D", for a spring that turns through `phase` radians in
/// one sub-step.
template <typename Real>
struct Spring {
    Real rate, leak;

    constexpr Spring(Real phase, Real damping_ratio)
        : rate(phase / (phase + 2 * damping_ratio)), leak(1.0F / (phase * (phase + 2 * damping_ratio) + 1.0F)) {}
};

Floats impact_speed(const ContactGroup& group, unsigned lane) {
    return engine::impact_speed(load(group.rest_speed + lane), load(group.normal_impulse + lane));
}

Vectors load_vectors(const Lanes (&lanes)[3], unsigned lane) {
    return {load(lanes[0] + lane), load(lanes[1] + lane), load(lanes[2] + lane)};
}

/// One side of a register's worth of contacts: a ball. `Arm` is the same for a sphere of any body.
struct NoArm {
    Eights body;  ///< Its velocity and response, and then its rim.

    [[nodiscard]] const Vectors& velocity() const { return body.first.vector; }
    [[nodiscard]] const Vectors& rim() const { return body.second.vector; }
    /// Adds an angular impulse, given over the body's radius and as a part of its mass.
    void turn(const Vectors& torque, Floats share, Floats lever = 1.0F) {
        body.second.vector += torque * (share * body.first.rest * lever);
    }
};

struct Arm {
    Eights body;
    Mat3<Floats> response;
    Vectors arm;
    Floats radius;

    [[nodiscard]] Vectors velocity() const { return body.first.vector + cross(body.second.vector, arm); }
    [[nodiscard]] Vectors rim() const { return body.second.vector * radius; }
    void turn(const Vectors& torque, Floats share, Floats lever = 1.0F) {
        body.second.vector += response * torque * (share * lever);
    }

    /// Turns the arm as the body has turned, and returns by how much that has changed it.
    Vectors follow(const Vectors& turn) {
        const Vectors across = cross(turn, arm);
        const Vectors change = (across + cross(turn, across) * Floats(0.5F)) / (length_squared(turn) * 0.25F + 1.0F);
        arm += change;
        return change;
    }

    /// What its turning adds to the mobility along a normal that points toward it, and to the mean across that.
    [[nodiscard]] std::pair<Floats, Floats> mobilities(const Vectors& normal) const {
        const Vectors lever = cross(arm, normal), point = arm - normal * radius;
        const Floats along = dot(lever, response * lever);
        const Floats trace = response(0, 0) + response(1, 1) + response(2, 2);
        return {along, (length_squared(point) * trace - dot(point, response * point) - along) * 0.5F};
    }
};

/// One register's worth of a group of contacts, in one pass.
template <Pass pass, bool has_arms>
class Contacts {
public:
    Contacts(ContactGroup& group, ArmGroup* arms, unsigned lane, const BodyArrays& bodies)
        : group_(group),
          arms_(arms),
          lane_(lane),
          bodies_(reinterpret_cast<float*>(bodies.moving)),
          arrays_(bodies),
          a_(side(group.a + lane, &ArmGroup::arm_a, &ArmGroup::radius_a)),
          b_(side(group.b + lane, &ArmGroup::arm_b, &ArmGroup::radius_b)),
          normal_(get(group.normal)),
          gap_(get(group.gap)),
          normal_impulse_(get(group.normal_impulse)) {}

    void warm_start() {
        push_ = normal_ * normal_impulse_;
        push_ += get(group_.tangent_impulse);
        torque_ = cross(get(group_.tangent_impulse), normal_);
        if constexpr (has_arms) update_mobilities();
    }

    /// Moves the gap and the normal on by the bodies' shifts, along the curve of the surfaces.
    void update_geometry() {
        Vectors shift =
            gather_quads(bodies_ + 8, group_.a + lane_).vector - gather_quads(bodies_ + 8, group_.b + lane_).vector;
        if constexpr (has_arms) shift += turn_arms();
        const Floats curvature = get(group_.curvature);
        const Vectors turned = normal_ + shift * curvature;
        const Floats stretch = max(length(turned), Floats(1e-3F));
        const Floats shrink = 1.0F / stretch;
        gap_ += dot(normal_ + turned, shift) / (stretch + 1.0F);
        // The bodies go on feeling the last impulses, so those must turn with the normal.
        const Vectors turn = turned * shrink - normal_;
        push_ = turn * normal_impulse_;
        torque_ = cross(get(group_.tangent_impulse), turn);
        normal_ = turned * shrink;
        put(group_.curvature, curvature * shrink);
        put(group_.gap, gap_);
        put(group_.normal, normal_);
        if constexpr (has_arms) update_mobilities();
    }

    void solve_normal(const SubStep& step) {
        const Floats parting = dot(a_.velocity() - b_.velocity(), normal_);
        const float rate = 1 / step.duration;
        const Floats slop = get(group_.slop);
        Floats change = -max(gap_, Floats(0.0F)) * rate - parting;
        if (step.release > 0) change -= max(gap_ - slop, Floats(0.0F)) * step.release;
        // A fast approach is left to the next sub-step's impacts, unless those have not kept the contact shallow.
        // What gravity has just added is no part of it.
        const Floats depth = -gap_ - slop;
        const Floats fast = impact_speed(group_, lane_);
        if (!biased)
            may_strike_ =
                (parting * -tuning::strike_margin > fast) & (gap_ < parting * (-tuning::strike_margin * step.duration));
        change = select((-parting > fast + step.fall_speed) & (depth <= 0.0F), min(change, Floats(0.0F)), change);
        if (biased && any(depth > 0.0F))
            change = select(depth > 0.0F, push_apart(step, depth, parting, change), change);
        if constexpr (has_arms) change /= get(arms_->mobility);
        Floats normal_impulse =
            max(normal_impulse_ + (biased ? change : change * tuning::over_relaxation), Floats(0.0F));
        // No contact pushes harder than the grain's own stiffness would, or friction could lock a wedge with any force.
        const auto too_hard = normal_impulse * slop > step.elastic_limit;
        if (any(too_hard)) {
            const Floats elastic = max(-gap_, slop) / slop * (step.elastic_limit / slop);
            normal_impulse = select(too_hard, min(normal_impulse, elastic), normal_impulse);
        }
        push_ += normal_ * (normal_impulse - normal_impulse_);
        still_changing_ = abs(normal_impulse - normal_impulse_) > slop * step.converged;
        normal_impulse_ = normal_impulse;
        put(group_.normal_impulse, normal_impulse);
        put(group_.max_impulse, max(get(group_.max_impulse), normal_impulse));
    }

    void solve_friction() {
        // On an arm, a push along the normal changes the slip.
        if constexpr (has_arms) apply(), push_ = torque_ = {0.0F, 0.0F, 0.0F};
        const Vectors slip = touching_velocity(a_.velocity() - b_.velocity(), a_.rim() + b_.rim(), normal_);
        const Vectors old = get(group_.tangent_impulse);
        const Vectors tangent_impulse =
            friction_impulse(old, slip, normal_, get(group_.tangent_mass), get(group_.friction) * normal_impulse_);
        push_ += tangent_impulse - old;
        torque_ += cross(tangent_impulse - old, normal_);
        put(group_.tangent_impulse, tangent_impulse);
    }

    void apply() {
        const Floats mass_ratio_a = get(group_.mass_ratio_a), mass_ratio_b = get(group_.mass_ratio_b);
        a_.body.first.vector += push_ * mass_ratio_a;
        b_.body.first.vector -= push_ * mass_ratio_b;
        if constexpr (has_arms) {
            a_.turn(torque_ * a_.radius + cross(a_.arm, push_), mass_ratio_a);
            b_.turn(torque_ * b_.radius - cross(b_.arm, push_), mass_ratio_b);
        } else if constexpr (turns) {
            a_.turn(torque_, mass_ratio_a);
            b_.turn(torque_, mass_ratio_b);
        }
    }

    void resist_rolling(RollingGroup& rolling) {
        const Floats lever_a = get(rolling.lever_a), lever_b = get(rolling.lever_b);
        Vectors change = get(rolling.rolling_impulse);
        if constexpr (pass != Pass::warm_start) {
            const Vectors turning = a_.body.second.vector * lever_a - b_.body.second.vector * lever_b;
            const Vectors rolling_impulse = rolling_friction_impulse(change, turning, get(rolling.rolling_mass),
                                                                     get(rolling.friction) * normal_impulse_);
            change = rolling_impulse - change;
            put(rolling.rolling_impulse, rolling_impulse);
        }
        a_.turn(change, get(group_.mass_ratio_a), lever_a);
        b_.turn(change, get(group_.mass_ratio_b), -lever_b);
    }

    [[nodiscard]] unsigned still_changing() const { return unsigned(__builtin_popcount(bits_of(still_changing_))); }

    [[nodiscard]] LaneSet may_strike() const { return bits_of(may_strike_) << lane_; }

    void store() const {
        scatter(group_.a + lane_, a_.body);
        scatter(group_.b + lane_, b_.body);
    }

private:
    static constexpr bool biased = pass == Pass::biased || pass == Pass::normals;
    static constexpr bool turns = has_arms || pass != Pass::normals;
    using Side = std::conditional_t<has_arms, Arm, NoArm>;

    [[nodiscard]] Side side(const std::uint32_t* at, Lanes (ArmGroup::*arm)[3], Lanes ArmGroup::*radius) const {
        const Eights body = turns ? gather_eights(bodies_, at) : Eights{gather_quads(bodies_, at), {}};
        if constexpr (has_arms) {
            return {body, Rotations(arrays_.rotations, at).response().matrix, get(arms_->*arm), get(arms_->*radius)};
        } else {
            return {body};
        }
    }
    void scatter(const std::uint32_t* at, const Eights& body) const {
        turns ? scatter_eights(bodies_, at, body) : scatter_quads(bodies_, at, body.first);
    }

    /// Returns what that adds to the shift of one sphere against the other.
    [[nodiscard]] Vectors turn_arms() {
        const Quads turn_a = Rotations(arrays_.rotations, group_.a + lane_).turn(),
                    turn_b = Rotations(arrays_.rotations, group_.b + lane_).turn();
        const Vectors change_a = a_.follow(turn_a.vector), change_b = b_.follow(turn_b.vector);
        put(arms_->arm_a, a_.arm);
        put(arms_->arm_b, b_.arm);
        // The next sub-step's warm start must have the last impulses on the new arms. This one keeps them on the old
        // ones, as in RATTLE, or a spinning clump would gain energy.
        const Vectors push = normal_ * normal_impulse_ + get(group_.tangent_impulse);
        const auto add_to_warm_start = [&](const std::uint32_t* at, const Vectors& change) {
            float* const rims = reinterpret_cast<float*>(arrays_.histories) + 4;
            const auto [rim, rest] = gather_quads(rims, at + lane_);
            scatter_quads(rims, at + lane_, {rim - change, rest});
        };
        add_to_warm_start(group_.a, a_.response * cross(change_a, push) * get(group_.mass_ratio_a));
        add_to_warm_start(group_.b, b_.response * cross(push, change_b) * get(group_.mass_ratio_b));
        return change_a * turn_a.rest - change_b * turn_b.rest;
    }

    void update_mobilities() {
        const auto [along_a, across_a] = a_.mobilities(normal_);
        const auto [along_b, across_b] = b_.mobilities(-normal_);
        const Floats share_a = get(group_.mass_ratio_a), share_b = get(group_.mass_ratio_b);
        put(arms_->mobility, along_a * share_a + along_b * share_b + 1.0F);
        put(group_.tangent_mass, 1.0F / (across_a * share_a + across_b * share_b + get(arms_->sliding_mobility)));
    }

    /// The change of impulse that an overlap's spring asks for. `rigid` is the one that only stops the approach.
    [[nodiscard]] Floats push_apart(const SubStep& step, Floats depth, Floats parting, Floats rigid) const {
        const Floats slop = get(group_.slop);
        const Spring stiffest(step.spring_phase, tuning::spring_damping_ratio);
        Floats rate(stiffest.rate), leak(stiffest.leak);
        const auto initial = get(group_.rest_speed) == float(infinity);
        const Floats per_slop = 1.0F / slop, headroom = per_slop * step.stiff_slop;
        if (step.softens || any(initial)) {
            const Floats phase = min(headroom, Floats(1.0F)) * step.spring_phase;
            const Spring<Floats> spring(
                phase, select(initial, Floats(tuning::initial_damping_ratio), Floats(tuning::spring_damping_ratio)));
            rate = spring.rate, leak = spring.leak;
        }
        const Floats hardening =
            max(min(min(depth * per_slop, square(headroom)), Floats(step.hardening)), Floats(1.0F));
        const Floats size = slop * float(1 / tolerance::slop), push_rate = get(group_.push_rate);
        const Floats from_birth =
            min(depth * (tuning::initial_rate / step.duration), push_rate * size * tuning::initial_push);
        const Floats bias = select(initial, from_birth, depth * rate * (1 / step.duration) * (1.0F - leak) * hardening);
        const Floats soft = bias - parting * (1.0F - leak) - normal_impulse_ * leak;
        // A spring that opened freely would give back all that pressed it, and a heavy ball would bounce on a bed for
        // ever.
        const Floats fastest = push_rate * select(initial, size, min(depth, size));
        return min(select(initial, max(soft, rigid), soft), fastest - parting);
    }

    [[nodiscard]] Floats get(const Lanes& lanes) const { return load(lanes + lane_); }
    [[nodiscard]] Vectors get(const Lanes (&lanes)[3]) const { return load_vectors(lanes, lane_); }
    void put(Lanes& lanes, Floats values) const { values.store_aligned(lanes + lane_); }
    void put(Lanes (&lanes)[3], const Vectors& values) const {
        put(lanes[0], values.x);
        put(lanes[1], values.y);
        put(lanes[2], values.z);
    }

    ContactGroup& group_;
    ArmGroup* arms_;
    unsigned lane_;
    float* bodies_;
    const BodyArrays& arrays_;
    Side a_, b_;
    Vectors normal_;
    Floats gap_, normal_impulse_;
    xsimd::batch_bool<float> still_changing_ = xsimd::batch_bool<float>(false);  // Braces would set one lane only.
    xsimd::batch_bool<float> may_strike_ = still_changing_;
    Vectors push_{0.0F, 0.0F, 0.0F}, torque_{0.0F, 0.0F, 0.0F};  ///< Impulses that are yet to be applied.
};

template <Pass pass>
[[gnu::always_inline]] inline void prefetch_for(const ContactGroup& group) {
    pass == Pass::normals ? group.prefetch_normal_part() : prefetch(&group);
}

template <Pass pass, bool has_arms>
unsigned solve_groups(const SubStep step, const GroupRange range, const BodyArrays bodies) {
    const auto [groups, rolling, all_arms, may_strike] = range;
    unsigned still_changing = 0;
    // The processor's own prefetching stops at every page, which holds only two groups.
    constexpr std::size_t lead = 3;
    for (std::size_t group = 0; group < std::min(lead, groups.size()); ++group) prefetch_for<pass>(groups[group]);
    for (std::size_t group = 0; group < groups.size(); ++group) {
        if (group + lead < groups.size()) prefetch_for<pass>(groups[group + lead]);
        ArmGroup* const arms = has_arms ? all_arms + group : nullptr;
        if (has_arms && group + 1 < groups.size()) prefetch(arms + 1);
        LaneSet closing = 0;
        for (unsigned lane = 0; lane < ContactGroup::width; lane += 2 * Floats::size) {
            Contacts<pass, has_arms> one(groups[group], arms, lane, bodies),
                two(groups[group], arms, lane + Floats::size, bodies);
            const auto both = [&](const auto& phase) { phase(one), phase(two); };
            if (pass == Pass::warm_start) both([](auto& contacts) { contacts.warm_start(); });
            if (pass == Pass::relax) both([](auto& contacts) { contacts.update_geometry(); });
            if (pass != Pass::warm_start) both([&](auto& contacts) { contacts.solve_normal(step); });
            if (pass != Pass::warm_start && pass != Pass::normals)
                both([](auto& contacts) { contacts.solve_friction(); });
            both([](auto& contacts) { contacts.apply(); });
            if (pass != Pass::normals && rolling != nullptr)
                both([&](auto& contacts) { contacts.resist_rolling(range.rolling[group]); });
            both([](auto& contacts) { contacts.store(); });
            still_changing += one.still_changing() + two.still_changing();
            closing |= one.may_strike() | two.may_strike();
        }
        if (pass == Pass::relax || pass == Pass::again) may_strike[group] = closing;
    }
    return still_changing;
}

template <bool has_arms>
unsigned solve_pass(Pass pass, const auto&... all) {
    if (pass == Pass::warm_start) return solve_groups<Pass::warm_start, has_arms>(all...);
    if (pass == Pass::biased) return solve_groups<Pass::biased, has_arms>(all...);
    if (pass == Pass::normals) return solve_groups<Pass::normals, has_arms>(all...);
    if (pass == Pass::relax) return solve_groups<Pass::relax, has_arms>(all...);
    return solve_groups<Pass::again, has_arms>(all...);
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY unsigned solve_contacts(Pass pass, const SubStep& step, const GroupRange& range,
                                         const BodyArrays& bodies) {
    return range.arms != nullptr ? solve_pass<true>(pass, step, range, bodies)
                                 : solve_pass<false>(pass, step, range, bodies);
}

template <Simd>
CAROM_SIMD_ENTRY LaneSet find_impacts(const GroupRange& range, const BodyHistory* histories, float duration,
                                      std::uint32_t& group) {
    static_assert(sizeof(BodyHistory) == sizeof(SolverBody));
    const auto* floats = reinterpret_cast<const float*>(histories);
    for (; group < range.groups.size(); ++group) {
        const ContactGroup& own = range.groups[group];
        LaneSet found = 0;
        for (unsigned lane = 0; lane < ContactGroup::width; lane += Floats::size) {
            const auto velocity = [&](const std::uint32_t* at, Lanes(ArmGroup::*arm)[3]) {
                if (range.arms == nullptr) return gather_quads(floats, at + lane).vector;
                const Eights body = gather_eights(floats, at + lane);
                return body.first.vector + cross(body.second.vector, load_vectors(range.arms[group].*arm, lane));
            };
            const Floats approach = dot(velocity(own.b, &ArmGroup::arm_b) - velocity(own.a, &ArmGroup::arm_a),
                                        load_vectors(own.normal, lane));
            found |= bits_of((approach > impact_speed(own, lane)) & (load(own.gap + lane) < approach * duration))
                     << lane;
        }
        if (found != 0) return found;
    }
    return 0;
}

template <Simd>
CAROM_SIMD_ENTRY void integrate_bodies(Integration what, const SubStep& step, SolverBody* bodies,
                                       std::span<BodyHistory> histories) {
    const auto quad = [](Vec3f& vector) -> Quad& { return reinterpret_cast<Quad&>(vector); };
    const auto for_each = [&](const auto& change) {
        for (std::size_t index = 0; index < histories.size(); ++index) change(bodies[index], histories[index]);
    };
    // The fourth float of each quad is left as it is.
    const auto thrice = [](float value) { return Quad{value, value, value, 0}; };
    const Quad gravity{step.gravity.x, step.gravity.y, step.gravity.z, 0}, drag = thrice(step.drag),
                                                                           kept = thrice(1 - step.drag);
    const Quad duration = thrice(step.duration);
    if (what == Integration::first_velocities) {
        for_each([&](SolverBody& body, BodyHistory& history) {
            quad(history.velocity) = quad(body.velocity);
            quad(history.rim) = quad(body.rim);
            quad(history.travel) = quad(body.shift) = Quad{};
            quad(history.start) = quad(body.ahead);
            quad(body.velocity) += gravity - quad(body.velocity) * drag;
        });
    } else if (what == Integration::positions) {
        for_each(
            [&](SolverBody& body, BodyHistory& /*history*/) { quad(body.shift) += quad(body.velocity) * duration; });
    } else if (what == Integration::last_travel) {
        for_each([&](SolverBody& body, BodyHistory& history) { quad(history.travel) += quad(body.shift); });
    } else {
        // A warm start would add gravity and every contact's last impulse, whose sum is the last sub-step's whole
        // change.
        for_each([&](SolverBody& body, BodyHistory& history) {
            const Quad velocity = quad(body.velocity), rim = quad(body.rim);
            const Quad next = velocity + (velocity - quad(history.velocity)) * kept;
            quad(history.travel) += quad(body.shift);
            quad(body.velocity) = next;
            quad(body.rim) = rim + (rim - quad(history.rim));
            quad(body.ahead) = quad(history.start) + (quad(history.travel) * thrice(1) + (velocity + next) * duration);
            quad(body.shift) = Quad{};
            quad(history.velocity) = velocity;
            quad(history.rim) = rim;
        });
    }
}

CAROM_SIMD_KERNEL(integrate_bodies);
CAROM_SIMD_KERNEL(solve_contacts);
CAROM_SIMD_KERNEL(find_impacts);

}  // namespace carom::engine

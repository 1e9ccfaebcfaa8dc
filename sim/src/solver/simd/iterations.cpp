#include "sim/src/solver/iterations.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/contact/contact_law.hpp"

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

/// One register's worth of a group of contacts, in one pass.
template <Pass pass>
class Contacts {
public:
    Contacts(ContactGroup& group, unsigned lane, SolverBody* bodies)
        : group_(group),
          lane_(lane),
          bodies_(reinterpret_cast<float*>(bodies)),
          a_(gather(bodies_, group.a + lane)),
          b_(gather(bodies_, group.b + lane)),
          normal_(get(group.normal)),
          gap_(get(group.gap)),
          normal_impulse_(get(group.normal_impulse)) {}

    void warm_start() {
        push_ = normal_ * normal_impulse_;
        push_ += get(group_.tangent_impulse);
        torque_ = cross(get(group_.tangent_impulse), normal_);
    }

    /// Moves the gap and the normal on by the bodies' shifts, along the curve of the surfaces.
    void update_geometry() {
        const Vectors shift =
            gather_quads(bodies_ + 8, group_.a + lane_).vector - gather_quads(bodies_ + 8, group_.b + lane_).vector;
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
    }

    void solve_normal(const SubStep& step) {
        const Floats parting = dot(a_.first.vector - b_.first.vector, normal_);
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
        const Vectors relative = a_.first.vector - b_.first.vector;
        const Vectors slip = touching_velocity(relative, a_.second.vector + b_.second.vector, normal_);
        const Vectors old = get(group_.tangent_impulse);
        const Vectors tangent_impulse =
            friction_impulse(old, slip, normal_, get(group_.tangent_mass), get(group_.friction) * normal_impulse_);
        push_ += tangent_impulse - old;
        torque_ += cross(tangent_impulse - old, normal_);
        put(group_.tangent_impulse, tangent_impulse);
    }

    void apply() {
        const Floats mass_ratio_a = get(group_.mass_ratio_a), mass_ratio_b = get(group_.mass_ratio_b);
        a_.first.vector += push_ * mass_ratio_a;
        b_.first.vector -= push_ * mass_ratio_b;
        if constexpr (!turns) return;
        a_.second.vector += torque_ * (mass_ratio_a * a_.first.rest);
        b_.second.vector += torque_ * (mass_ratio_b * b_.first.rest);
    }

    void resist_rolling(RollingGroup& rolling) {
        const Floats lever_a = get(rolling.lever_a), lever_b = get(rolling.lever_b);
        Vectors change = get(rolling.rolling_impulse);
        if constexpr (pass != Pass::warm_start) {
            const Vectors turning = a_.second.vector * lever_a - b_.second.vector * lever_b;
            const Vectors rolling_impulse = rolling_friction_impulse(change, turning, get(rolling.rolling_mass),
                                                                     get(rolling.friction) * normal_impulse_);
            change = rolling_impulse - change;
            put(rolling.rolling_impulse, rolling_impulse);
        }
        a_.second.vector += change * (get(group_.mass_ratio_a) * a_.first.rest * lever_a);
        b_.second.vector -= change * (get(group_.mass_ratio_b) * b_.first.rest * lever_b);
    }

    [[nodiscard]] unsigned still_changing() const { return unsigned(__builtin_popcount(bits_of(still_changing_))); }

    [[nodiscard]] LaneSet may_strike() const { return bits_of(may_strike_) << lane_; }

    void store() const {
        scatter(group_.a + lane_, a_);
        scatter(group_.b + lane_, b_);
    }

private:
    static constexpr bool biased = pass == Pass::biased || pass == Pass::normals, turns = pass != Pass::normals;

    [[nodiscard]] static Eights gather(const float* bodies, const std::uint32_t* at) {
        return turns ? gather_eights(bodies, at) : Eights{gather_quads(bodies, at), {}};
    }
    void scatter(const std::uint32_t* at, const Eights& body) const {
        turns ? scatter_eights(bodies_, at, body) : scatter_quads(bodies_, at, body.first);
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
    [[nodiscard]] Vectors get(const Lanes (&lanes)[3]) const { return {get(lanes[0]), get(lanes[1]), get(lanes[2])}; }
    void put(Lanes& lanes, Floats values) const { values.store_aligned(lanes + lane_); }
    void put(Lanes (&lanes)[3], const Vectors& values) const {
        put(lanes[0], values.x);
        put(lanes[1], values.y);
        put(lanes[2], values.z);
    }

    ContactGroup& group_;
    unsigned lane_;
    float* bodies_;
    Eights a_, b_;  ///< Each body's velocity and response, and then its rim.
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

template <Pass pass>
unsigned solve_groups(const SubStep step, std::span<ContactGroup> groups, std::span<RollingGroup> rolling,
                      LaneSet* may_strike, SolverBody* bodies) {
    unsigned still_changing = 0;
    // The processor's own prefetching stops at every page, which holds only two groups.
    constexpr std::size_t lead = 3;
    for (std::size_t group = 0; group < std::min(lead, groups.size()); ++group) prefetch_for<pass>(groups[group]);
    for (std::size_t group = 0; group < groups.size(); ++group) {
        if (group + lead < groups.size()) prefetch_for<pass>(groups[group + lead]);
        LaneSet closing = 0;
        for (unsigned lane = 0; lane < ContactGroup::width; lane += 2 * Floats::size) {
            Contacts<pass> one(groups[group], lane, bodies), two(groups[group], lane + Floats::size, bodies);
            const auto both = [&](const auto& phase) { phase(one), phase(two); };
            if (pass == Pass::warm_start) both([](auto& contacts) { contacts.warm_start(); });
            if (pass == Pass::relax) both([](auto& contacts) { contacts.update_geometry(); });
            if (pass != Pass::warm_start) both([&](auto& contacts) { contacts.solve_normal(step); });
            if (pass != Pass::warm_start && pass != Pass::normals)
                both([](auto& contacts) { contacts.solve_friction(); });
            both([](auto& contacts) { contacts.apply(); });
            if (pass != Pass::normals && !rolling.empty())
                both([&](auto& contacts) { contacts.resist_rolling(rolling[group]); });
            both([](auto& contacts) { contacts.store(); });
            still_changing += one.still_changing() + two.still_changing();
            closing |= one.may_strike() | two.may_strike();
        }
        if (pass == Pass::relax || pass == Pass::again) may_strike[group] = closing;
    }
    return still_changing;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY unsigned solve_contacts(Pass pass, const SubStep& step, std::span<ContactGroup> groups,
                                         std::span<RollingGroup> rolling, LaneSet* may_strike, SolverBody* bodies) {
    if (pass == Pass::warm_start) return solve_groups<Pass::warm_start>(step, groups, rolling, may_strike, bodies);
    if (pass == Pass::biased) return solve_groups<Pass::biased>(step, groups, rolling, may_strike, bodies);
    if (pass == Pass::normals) return solve_groups<Pass::normals>(step, groups, rolling, may_strike, bodies);
    if (pass == Pass::relax) return solve_groups<Pass::relax>(step, groups, rolling, may_strike, bodies);
    return solve_groups<Pass::again>(step, groups, rolling, may_strike, bodies);
}

template <Simd>
CAROM_SIMD_ENTRY LaneSet find_impacts(std::span<const ContactGroup> groups, const BodyHistory* histories,
                                      float duration, std::uint32_t& group) {
    static_assert(sizeof(BodyHistory) == sizeof(SolverBody));
    const auto* floats = reinterpret_cast<const float*>(histories);
    for (; group < groups.size(); ++group) {
        const ContactGroup& own = groups[group];
        LaneSet found = 0;
        for (unsigned lane = 0; lane < ContactGroup::width; lane += Floats::size) {
            const Vectors normal{load(own.normal[0] + lane), load(own.normal[1] + lane), load(own.normal[2] + lane)};
            const Floats approach =
                dot(gather_quads(floats, own.b + lane).vector - gather_quads(floats, own.a + lane).vector, normal);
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

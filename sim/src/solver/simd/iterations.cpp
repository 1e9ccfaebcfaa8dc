#include "sim/src/solver/iterations.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/contact/contact_law.hpp"

// Every instruction set must round alike here: nothing is fused.
namespace carom::engine {
namespace {

using Vectors = Vec3<Floats>;

// The coefficients of a soft constraint, as in Catto's "Solver2D".
constexpr float spring_phase = 2 * 3.14159265F * tuning::spring_frequency;
constexpr float spring_damping = 2 * tuning::spring_damping_ratio + spring_phase;
constexpr float spring_leak = 1 / (1 + spring_phase * spring_damping);
constexpr float spring_rate = spring_phase / spring_damping;

/// One register's worth of a group of contacts.
class Contacts {
public:
    Contacts(ContactGroup& group, unsigned lane, float* bodies)
        : group_(group),
          lane_(lane),
          bodies_(bodies),
          a_(gather_eights(bodies, group.a + lane)),
          b_(gather_eights(bodies, group.b + lane)),
          normal_(get(group.normal)),
          gap_(get(group.gap)),
          normal_impulse_(get(group.normal_impulse)) {}

    void warm_start() {
        push_ = normal_ * normal_impulse_;
        tangent_impulse_ = get(group_.tangent_impulse);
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
        push_ = (turned * shrink - normal_) * normal_impulse_;
        normal_ = turned * shrink;
        put(group_.curvature, curvature * shrink);
        put(group_.gap, gap_);
        put(group_.normal, normal_);
    }

    template <bool biased>
    void solve(const SubStep& step) {
        const Vectors relative = a_.first.vector - b_.first.vector;
        const Floats parting = dot(relative, normal_);
        const float rate = 1 / step.duration;
        const Floats slop = get(group_.slop);
        Floats change = -max(gap_, Floats(0.0F)) * rate - parting;
        if (step.release > 0) change -= max(gap_ - slop, Floats(0.0F)) * step.release;
        if constexpr (biased) {
            const Floats depth = -gap_ - slop;
            const auto from_start = depth > slop * tuning::initial_overlap;
            const Floats felt = select(from_start, slop, min(depth, slop * tuning::deepest_spring));
            const Floats soft =
                (felt * (spring_rate * rate) - parting) * (1 - spring_leak) - normal_impulse_ * spring_leak;
            const Floats spring = select(from_start, max(soft, change), soft);
            const Floats fastest = max(slop * step.push_per_slop, Floats(step.least_push));
            change = select(depth > 0.0F, min(spring, fastest - parting), change);
        }

        const Floats normal_impulse =
            max(normal_impulse_ + (biased ? change : change * tuning::over_relaxation), Floats(0.0F));
        push_ += normal_ * (normal_impulse - normal_impulse_);
        still_changing_ = abs(normal_impulse - normal_impulse_) > slop * step.converged;
        normal_impulse_ = normal_impulse;
        put(group_.normal_impulse, normal_impulse);
        put(group_.max_impulse, max(get(group_.max_impulse), normal_impulse));

        const Vectors slip = touching_velocity(relative, a_.second.vector + b_.second.vector, normal_);
        const Vectors old = get(group_.tangent_impulse);
        const Vectors tangent_impulse = turning_friction_impulse(old, slip, normal_, get(group_.tangent_mass),
                                                                 get(group_.friction) * normal_impulse);
        tangent_impulse_ = tangent_impulse - old;
        put(group_.tangent_impulse, tangent_impulse);
    }

    void apply() {
        const Floats mass_ratio_a = get(group_.mass_ratio_a), mass_ratio_b = get(group_.mass_ratio_b);
        const Vectors impulse = push_ + tangent_impulse_, torque = cross(tangent_impulse_, normal_);
        a_.first.vector += impulse * mass_ratio_a;
        b_.first.vector -= impulse * mass_ratio_b;
        a_.second.vector += torque * (mass_ratio_a * a_.first.rest);
        b_.second.vector += torque * (mass_ratio_b * b_.first.rest);
    }

    template <bool warms>
    void resist_rolling(RollingGroup& rolling) {
        const Floats lever_a = get(rolling.lever_a), lever_b = get(rolling.lever_b);
        Vectors change = get(rolling.rolling_impulse);
        if constexpr (!warms) {
            const Vectors turning = a_.second.vector * lever_a - b_.second.vector * lever_b;
            const Vectors rolling_impulse =
                friction_impulse(change, turning, get(rolling.rolling_mass), get(rolling.friction) * normal_impulse_);
            change = rolling_impulse - change;
            put(rolling.rolling_impulse, rolling_impulse);
        }
        a_.second.vector += change * (get(group_.mass_ratio_a) * a_.first.rest * lever_a);
        b_.second.vector -= change * (get(group_.mass_ratio_b) * b_.first.rest * lever_b);
    }

    [[nodiscard]] unsigned still_changing() const { return unsigned(__builtin_popcount(bits_of(still_changing_))); }

    void store() const {
        scatter_eights(bodies_, group_.a + lane_, a_);
        scatter_eights(bodies_, group_.b + lane_, b_);
    }

private:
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
    Vectors push_{0.0F, 0.0F, 0.0F}, tangent_impulse_{0.0F, 0.0F, 0.0F};  ///< Impulses that are yet to be applied.
};

template <Pass pass>
unsigned solve_groups(const SubStep step, std::span<ContactGroup> groups, std::span<RollingGroup> rolling,
                      float* bodies) {
    unsigned still_changing = 0;
    // The processor's own prefetching stops at every page, which holds only two groups.
    constexpr std::size_t lead = 3;
    prefetch(groups.data(), std::min(groups.size(), lead));
    for (std::size_t group = 0; group < groups.size(); ++group) {
        if (group + lead < groups.size()) prefetch(&groups[group + lead]);
        for (unsigned lane = 0; lane < ContactGroup::width; lane += 2 * Floats::size) {
            Contacts one(groups[group], lane, bodies), two(groups[group], lane + Floats::size, bodies);
            const auto both = [&](const auto& phase) { phase(one), phase(two); };
            if constexpr (pass == Pass::warm_start) both([](Contacts& contacts) { contacts.warm_start(); });
            if constexpr (pass == Pass::relax) both([](Contacts& contacts) { contacts.update_geometry(); });
            if constexpr (pass != Pass::warm_start)
                both([&](Contacts& contacts) { contacts.solve<pass == Pass::biased>(step); });
            both([](Contacts& contacts) { contacts.apply(); });
            if (!rolling.empty())
                both([&](Contacts& contacts) { contacts.resist_rolling<pass == Pass::warm_start>(rolling[group]); });
            both([](Contacts& contacts) { contacts.store(); });
            still_changing += one.still_changing() + two.still_changing();
        }
    }
    return still_changing;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY unsigned solve_contacts(Pass pass, const SubStep& step, std::span<ContactGroup> groups,
                                         std::span<RollingGroup> rolling, SolverBody* bodies) {
    auto* floats = reinterpret_cast<float*>(bodies);
    if (pass == Pass::warm_start) return solve_groups<Pass::warm_start>(step, groups, rolling, floats);
    if (pass == Pass::biased) return solve_groups<Pass::biased>(step, groups, rolling, floats);
    if (pass == Pass::relax) return solve_groups<Pass::relax>(step, groups, rolling, floats);
    return solve_groups<Pass::again>(step, groups, rolling, floats);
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
            quad(history.travel) = Quad{};
            quad(history.start) = quad(body.ahead);
            quad(body.velocity) += (gravity - quad(body.velocity) * drag) * (1 - body.weightless);
        });
    } else if (what == Integration::positions) {
        for_each([&](SolverBody& body, BodyHistory& history) {
            quad(history.travel) += quad(body.shift) = quad(body.velocity) * duration;
        });
    } else {
        // A warm start would add gravity and every contact's last impulse, whose sum is the last sub-step's whole
        // change.
        for_each([&](SolverBody& body, BodyHistory& history) {
            const Quad velocity = quad(body.velocity), rim = quad(body.rim);
            const Quad next = velocity + (velocity - quad(history.velocity)) * kept;
            quad(body.velocity) = next;
            quad(body.rim) = rim + (rim - quad(history.rim));
            quad(body.ahead) = quad(history.start) + (quad(history.travel) + (velocity + next) * duration);
            quad(history.velocity) = velocity;
            quad(history.rim) = rim;
        });
    }
}

CAROM_SIMD_KERNEL(integrate_bodies);
CAROM_SIMD_KERNEL(solve_contacts);

}  // namespace carom::engine

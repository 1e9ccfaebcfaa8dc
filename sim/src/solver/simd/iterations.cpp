#include "sim/src/solver/iterations.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/contact/contact_law.hpp"

// Every instruction set must round alike here: nothing is fused.
namespace carom::engine {
namespace {

using Vectors = Vec3<Floats>;

// A deep overlap is a spring of 0.35 cycles a sub-step with a damping ratio of 3, stepped implicitly.
constexpr float spring_phase = 2 * 3.14159265F * 0.35F;
constexpr float spring_damping = 2 * 3 + spring_phase;
constexpr float spring_leak = 1 / (1 + spring_phase * spring_damping);
constexpr float spring_rate = spring_phase / spring_damping;

// Correcting by more than is missing carries a load through a stack in half as many sweeps. The warm start is stable
// up to about 1.5. A sweep that moves the bodies must not, or it would open gaps at its neighbours' expense.
constexpr float overshoot = 1.3F;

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
          load_(get(group.load)) {}

    void warm() {
        push_ = normal_ * load_;
        grip_ = get(group_.grip);
    }

    /// Moves the gap and the normal on by the bodies' shifts, along the curve of the surfaces.
    void follow() {
        const Vectors shift =
            gather_quads(bodies_ + 8, group_.a + lane_).vector - gather_quads(bodies_ + 8, group_.b + lane_).vector;
        const Floats curvature = get(group_.curvature);
        const Vectors turned = normal_ + shift * curvature;
        const Floats stretch = max(length(turned), Floats(1e-3F));
        const Floats shrink = 1.0F / stretch;
        gap_ += dot(normal_ + turned, shift) / (stretch + 1.0F);
        push_ = (turned * shrink - normal_) * load_;
        normal_ = turned * shrink;
        put(group_.curvature, curvature * shrink);
        put(group_.gap, gap_);
        put(group_.normal, normal_);
    }

    template <bool pushes>
    void solve(const SubStep& step) {
        const Vectors relative = a_.first.vector - b_.first.vector;
        const Floats parting = dot(relative, normal_);
        const float rate = 1 / step.duration;
        const Floats slop = get(group_.slop);
        Floats change = -max(gap_, Floats(0.0F)) * rate - parting;
        if (step.release > 0) change -= max(gap_ - slop, Floats(0.0F)) * step.release;
        if constexpr (pushes) {
            const Floats depth = -gap_ - slop;
            // An overlap of a whole radius comes from the start. Pushing that apart in earnest would fling the
            // outermost away.
            const auto from_start = depth > slop * 200.0F;
            const Floats felt = select(from_start, slop, min(depth, slop * 20.0F));
            const Floats soft = (felt * (spring_rate * rate) - parting) * (1 - spring_leak) - load_ * spring_leak;
            const Floats spring = select(from_start, max(soft, change), soft);
            const Floats fastest = max(slop * step.push_per_slop, Floats(step.least_push));
            change = select(depth > 0.0F, min(spring, fastest - parting), change);
        }

        const Floats load = max(load_ + (pushes ? change : change * overshoot), Floats(0.0F));
        push_ += normal_ * (load - load_);
        unrest_ = abs(load - load_) > slop * step.restless;
        load_ = load;
        put(group_.load, load);
        put(group_.peak, max(get(group_.peak), load));

        const Vectors slip = touching_velocity(relative, a_.second.vector + b_.second.vector, normal_);
        const Vectors old = get(group_.grip);
        const Vectors grip = limited(reject(old - slip * get(group_.grip_gain), normal_), get(group_.friction) * load);
        grip_ = grip - old;
        put(group_.grip, grip);
    }

    void apply() {
        const Floats share_a = get(group_.share_a), share_b = get(group_.share_b);
        const Vectors impulse = push_ + grip_, torque = cross(grip_, normal_);
        a_.first.vector += impulse * share_a;
        b_.first.vector -= impulse * share_b;
        a_.second.vector += torque * (share_a * a_.first.rest);
        b_.second.vector += torque * (share_b * b_.first.rest);
    }

    template <bool warms>
    void resist_rolling(RollingGroup& rolling) {
        const Floats lever_a = get(rolling.lever_a), lever_b = get(rolling.lever_b);
        Vectors change = get(rolling.roll);
        if constexpr (!warms) {
            const Vectors turning = a_.second.vector * lever_a - b_.second.vector * lever_b;
            const Vectors roll = limited(change - turning * get(rolling.gain), get(rolling.friction) * load_);
            change = roll - change;
            put(rolling.roll, roll);
        }
        a_.second.vector += change * (get(group_.share_a) * a_.first.rest * lever_a);
        b_.second.vector -= change * (get(group_.share_b) * b_.first.rest * lever_b);
    }

    [[nodiscard]] unsigned unrest() const { return unsigned(__builtin_popcount(bits_of(unrest_))); }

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
    Floats gap_, load_;
    xsimd::batch_bool<float> unrest_ = xsimd::batch_bool<float>(false);  // Braces would set one lane only.
    Vectors push_{0.0F, 0.0F, 0.0F}, grip_{0.0F, 0.0F, 0.0F};            ///< Impulses that are yet to be applied.
};

template <Pass pass>
unsigned sweep_groups(const SubStep step, std::span<ContactGroup> groups, std::span<RollingGroup> rolling,
                      float* bodies) {
    unsigned unrest = 0;
    // The processor's own prefetching stops at every page, which holds only two groups.
    constexpr std::size_t lead = 3;
    prefetch(groups.data(), std::min(groups.size(), lead));
    for (std::size_t group = 0; group < groups.size(); ++group) {
        if (group + lead < groups.size()) prefetch(&groups[group + lead]);
        for (unsigned lane = 0; lane < ContactGroup::width; lane += 2 * Floats::size) {
            Contacts one(groups[group], lane, bodies), two(groups[group], lane + Floats::size, bodies);
            const auto both = [&](const auto& phase) { phase(one), phase(two); };
            if constexpr (pass == Pass::warm) both([](Contacts& contacts) { contacts.warm(); });
            if constexpr (pass == Pass::relax) both([](Contacts& contacts) { contacts.follow(); });
            if constexpr (pass != Pass::warm)
                both([&](Contacts& contacts) { contacts.solve<pass == Pass::push>(step); });
            both([](Contacts& contacts) { contacts.apply(); });
            if (!rolling.empty())
                both([&](Contacts& contacts) { contacts.resist_rolling<pass == Pass::warm>(rolling[group]); });
            both([](Contacts& contacts) { contacts.store(); });
            unrest += one.unrest() + two.unrest();
        }
    }
    return unrest;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY unsigned sweep_contacts(Pass pass, const SubStep& step, std::span<ContactGroup> groups,
                                         std::span<RollingGroup> rolling, SolverBody* bodies) {
    auto* floats = reinterpret_cast<float*>(bodies);
    if (pass == Pass::warm) return sweep_groups<Pass::warm>(step, groups, rolling, floats);
    if (pass == Pass::push) return sweep_groups<Pass::push>(step, groups, rolling, floats);
    if (pass == Pass::relax) return sweep_groups<Pass::relax>(step, groups, rolling, floats);
    return sweep_groups<Pass::again>(step, groups, rolling, floats);
}

template <Simd>
CAROM_SIMD_ENTRY void move_bodies(Move move, const SubStep& step, SolverBody* bodies,
                                  std::span<BodyHistory> histories) {
    const auto quad = [](Vec3f& vector) -> Quad& { return reinterpret_cast<Quad&>(vector); };
    const auto for_each = [&](const auto& change) {
        for (std::size_t index = 0; index < histories.size(); ++index) change(bodies[index], histories[index]);
    };
    // The fourth float of each quad is left as it is.
    const auto thrice = [](float value) { return Quad{value, value, value, 0}; };
    const Quad kick{step.kick.x, step.kick.y, step.kick.z, 0}, drag = thrice(step.drag), kept = thrice(1 - step.drag);
    const Quad duration = thrice(step.duration);
    if (move == Move::begin) {
        for_each([&](SolverBody& body, BodyHistory& history) {
            quad(history.velocity) = quad(body.velocity);
            quad(history.rim) = quad(body.rim);
            quad(history.travel) = Quad{};
            quad(history.start) = quad(body.ahead);
            quad(body.velocity) += (kick - quad(body.velocity) * drag) * (1 - body.buoyed);
        });
    } else if (move == Move::shift) {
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

template void move_bodies<built_simd>(Move, const SubStep&, SolverBody*, std::span<BodyHistory>);
template unsigned sweep_contacts<built_simd>(Pass, const SubStep&, std::span<ContactGroup>, std::span<RollingGroup>,
                                             SolverBody*);

}  // namespace carom::engine

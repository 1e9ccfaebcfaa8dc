#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "carom/io/event_filter.hpp"
#include "carom/io/input_error.hpp"
#include "carom/sim/collider.hpp"
#include "carom/sim/emitter.hpp"
#include "carom/sim/fill.hpp"
#include "carom/sim/material_keys.hpp"

namespace carom {

/// The particles that an action applies to. Those that no longer exist are passed over.
struct Selection {
    Participant which{};             ///< `anything` selects all.
    bool of_event = false;           ///< Selects the particle of the triggering event, in place of `which`.
    std::optional<Bounds> inside{};  ///< Only those whose centres are in this box.

    [[nodiscard]] static Selection only(ParticleId id) { return {.which = {Participant::Kind::particle, id}}; }
    bool operator==(const Selection&) const = default;
};

}  // namespace carom

// Every change to a running world, as plain data, so that it can be scripted and recorded.
namespace carom::action {

struct AddParticles {
    std::variant<std::vector<Particle>, Fill> particles{};
    std::optional<std::uint32_t> named_set{};  ///< An index into `Scene::named_sets`.
    double lifetime = infinity;
    // These two apply only to a list, as a `Fill` has its own.
    std::optional<Sizes> sizes{};  ///< Draws radii in place of those in the list.
    double speed = 0;              ///< Added to each velocity, in a random direction.

    bool operator==(const AddParticles&) const = default;
};

struct RemoveParticles {
    Selection selection{};

    bool operator==(const RemoveParticles&) const = default;
};

/// Adds to each particle's velocity and spin.
struct Kick {
    Selection selection{};
    Vec3d velocity{}, spin{};
    Vec3d impulse{};  ///< N s, through the centre.

    bool operator==(const Kick&) const = default;
};

/// Replaces whichever of these values are given. The viewer drags a particle by applying this before each step.
struct SetParticles {
    Selection selection{};
    std::optional<Vec3d> position{}, velocity{}, spin{};
    std::optional<Quatd> orientation{};  ///< Of those that are clumps.

    bool operator==(const SetParticles&) const = default;
};

struct AddCollider {
    Collider collider{};

    bool operator==(const AddCollider&) const = default;
};

/// The new shape or transform appears at once, without sweeping through what lies between.
struct SetCollider {
    ColliderId id = 0;
    Collider collider{};

    bool operator==(const SetCollider&) const = default;
};

/// Turns the collider into a group and switches it off, so that ids and names stay valid. Its children are switched off
/// with it.
struct RemoveCollider {
    ColliderId id = 0;

    bool operator==(const RemoveCollider&) const = default;
};

struct SwitchCollider {
    ColliderId id = 0;
    bool on = true;

    bool operator==(const SwitchCollider&) const = default;
};

/// Sweeps the collider to this pose in its parent's frame during the next step.
struct MoveCollider {
    ColliderId id = 0;
    Vec3d position{};
    Quatd rotation{};

    bool operator==(const MoveCollider&) const = default;
};

/// Starts the motion from where the collider is. Its `start` counts from now.
struct SetMotion {
    ColliderId id = 0;
    Motion motion{};

    bool operator==(const SetMotion&) const = default;
};

/// Replaces whichever values are given. The joint keeps its travel and its speed.
struct SetJoint {
    ColliderId id = 0;
    std::optional<double> force{}, stiffness{}, damping{}, motor_speed{};

    [[nodiscard]] Joint applied_to(Joint joint) const;

    bool operator==(const SetJoint&) const = default;
};

struct AddEmitter {
    Emitter emitter{};

    bool operator==(const AddEmitter&) const = default;
};

struct SetEmitter {
    EmitterId id = 0;
    Emitter emitter{};

    bool operator==(const SetEmitter&) const = default;
};

struct SwitchEmitter {
    EmitterId id = 0;
    bool on = true;

    bool operator==(const SwitchEmitter&) const = default;
};

/// Replaces whichever values are given. A new density counts for particles added from now on.
struct SetMaterial {
    MaterialId id = 0;
    std::array<std::optional<double>, material_keys.size()> values{};  ///< One for each of `material_keys`.

    /// The action that gives those values of `after` that differ from `before`.
    [[nodiscard]] static SetMaterial between(MaterialId id, const Material& before, const Material& after);
    /// The material with the new values. As in a scene, a wall that is given its first temperature becomes diffuse,
    /// unless it or this action says how diffuse it is.
    [[nodiscard]] Material applied_to(Material material) const;

    bool operator==(const SetMaterial&) const = default;
};

struct SetGravity {
    Vec3d gravity{};

    bool operator==(const SetGravity&) const = default;
};

/// Replaces all settings, for changes that no other action makes, such as adding a material. `dt` must stay as it is.
struct SetSettings {
    WorldSettings settings{};

    bool operator==(const SetSettings&) const = default;
};

struct Stop {
    bool operator==(const Stop&) const = default;
};

}  // namespace carom::action

namespace carom {

/// Recordings store the index, so new alternatives go at the end.
using Action =
    std::variant<action::AddParticles, action::RemoveParticles, action::Kick, action::SetParticles, action::AddCollider,
                 action::SetCollider, action::RemoveCollider, action::SwitchCollider, action::MoveCollider,
                 action::SetMotion, action::AddEmitter, action::SetEmitter, action::SwitchEmitter, action::SetMaterial,
                 action::SetGravity, action::SetSettings, action::Stop, action::SetJoint>;

/// The particles that an action applies to, or null if it has none. It is as const as the action.
template <typename AnyAction>
[[nodiscard]] auto* selection_of(AnyAction& action) {
    std::conditional_t<std::is_const_v<AnyAction>, const Selection, Selection>* selection = nullptr;
    std::visit(
        [&](auto& kind) {
            if constexpr (requires { kind.selection; }) selection = &kind.selection;
        },
        action);
    return selection;
}

/// An action from outside the script, applied when `step` steps had been taken.
struct TimedAction {
    std::uint64_t step = 0;
    Action action{};

    bool operator==(const TimedAction&) const = default;
};

/// The actions of one step, from a list that is sorted by step.
[[nodiscard]] inline std::span<const TimedAction> actions_at(std::span<const TimedAction> actions, std::uint64_t step) {
    const auto [first, end] = std::ranges::equal_range(actions, step, {}, &TimedAction::step);
    return {first, end};
}

namespace trigger {

/// The first boundary between steps at or after this time.
struct Time {
    double time = 0;

    bool operator==(const Time&) const = default;
};

/// The end of the step that holds the nth matching event.
struct OnEvent {
    EventFilter filter{};
    std::uint64_t nth = 1;  ///< 0 for every one.

    bool operator==(const OnEvent&) const = default;
};

/// No particle is left, and none is still to come.
struct NoneLeft {
    double after = 0;  ///< It is not triggered before this time.

    bool operator==(const NoneLeft&) const = default;
};

/// No particle has been faster than `speed` for `hold` seconds, and none is still to come.
struct AllRest {
    double speed = 1e-3;
    double hold = 0.1;
    double after = 0;

    bool operator==(const AllRest&) const = default;
};

}  // namespace trigger

using Trigger = std::variant<trigger::Time, trigger::OnEvent, trigger::NoneLeft, trigger::AllRest>;

/// One `[[script]]` table.
struct ScriptEntry {
    Trigger trigger{};
    double delay = 0;  ///< Seconds from the trigger to the action.
    Action action{};
    Place place{};

    bool operator==(const ScriptEntry&) const = default;
};

}  // namespace carom

#pragma once

#include <span>

#include "carom/math/quaternion.hpp"
#include "carom/math/trig.hpp"
#include "carom/sim/collider.hpp"
#include "carom/sim/tolerances.hpp"
#include "collision/src/compound.hpp"
#include "sim/src/model/materials.hpp"

// All that a particle can meet or feel during one step, or one part of a step, as plain read-only data.
// Times count from the start of that stage.
namespace carom::engine {

inline constexpr std::uint32_t no_index = ~std::uint32_t{0};

/// The shortest periodic image of an offset along one axis. A period of 0 or infinity leaves it as it is.
template <typename Real, typename Period>
[[nodiscard]] constexpr Real folded(Real along, Period period) {
    return select(along > Real(period / 2), along - period, select(along < Real(-period / 2), along + period, along));
}

/// What the step needs to know of a collider, apart from its geometry.
struct Surface {
    Mask mask = 0;  ///< Empty if it is switched off.
    std::uint32_t prop = no_index;
    std::uint32_t belt = no_index;
    LawIndex material = 0;
    Response response = Response::bounce;
    bool concave = false;  ///< Smoothly so, not by facets.
    bool plain = false;    ///< An impact on it is a bounce by its contact law, and at most a `Load` besides.
    bool weighs = false;   ///< Its gauges want every contact's `Load`.
    bool counts = false;   ///< They want those of absorptions and crossings.
    double diffuse = 0, temperature = 0, sticking = 0;
};

/// Where a rigid body is at one moment, and how it moves.
struct Placement {
    Vec3d pivot;  ///< In the body's frame.
    Vec3d position;
    Quatd rotation;
    Vec3d velocity, spin;

    [[nodiscard]] constexpr Vec3d to_body(const Vec3d& point) const {
        return rotate(conjugate(rotation), point - position) + pivot;
    }
    [[nodiscard]] constexpr Vec3d to_world(const Vec3d& point) const {
        return rotate(rotation, point - pivot) + position;
    }
    [[nodiscard]] constexpr Vec3d velocity_at(const Vec3d& point) const {
        return velocity + cross(spin, point - position);
    }
};

/// A body's motion between two of its knots. Its pivot follows a parabola and its spin a line.
struct Stretch {
    double start_time = 0, end_time = 0;
    Vec3d start, end;
    Vec3d bulge{};  ///< Four times the distance of the parabola's middle from the straight line's.
    Quatd start_rotation, end_rotation;
    Vec3d start_spin{}, end_spin{};
};

/// A body other than the fixed, solid one: it moves, or it senses.
struct Prop {
    const BodyView* body = nullptr;
    Vec3d pivot;
    Bounds bounds;                       ///< In the world, throughout the stage.
    std::uint32_t stretches = no_index;  ///< The first of its stretches. None if its frame is the world's.
    std::uint32_t pieces = 1;            ///< How many they are. They cover the stage.
    bool senses = false;
    double travel = infinity;  ///< No point of it goes further during this stage.
    bool moves = false;        ///< During this stage.
};

/// Gravity and drag over some time, as an even acceleration and a straight chord that both end exactly right.
struct Fall {
    Vec3d gravity;
    double drag = 0;
    double gain = 1;  ///< The mean acceleration over the first.
    double lead = 0;  ///< The chord's velocity is ahead of the first by the first acceleration times this.

    [[nodiscard]] CAROM_HOST_DEVICE static Fall over(double time, const Vec3d& gravity, double drag) {
        const double decay = drag * time;
        if (decay == 0) return {gravity, drag, 1, time / 2};
        // (exp(-x) - 1 + x) / x^2 cancels for small x, where its series is exact to rounding.
        const double bent = decay < 1e-3 ? 0.5 - decay * (1.0 / 6 - decay * (1.0 / 24 - decay / 120))
                                         : (portable::exp(-decay) - 1 + decay) / square(decay);
        return {gravity, drag, 1 - decay * bent, time * bent};
    }

    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> pull(const Vec3<Real>& velocity) const {
        return cast<Real>(gravity) - velocity * Real(drag);
    }
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> acceleration(const Vec3<Real>& velocity) const {
        return pull(velocity) * Real(gain);
    }
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> chord(const Vec3<Real>& velocity) const {
        return velocity + pull(velocity) * Real(lead);
    }
};

struct Stage {
    double start = 0;  ///< World times.
    double end = 0;
    double latest = 0;  ///< The last world time before the end.
    double duration = 0;
    double dt = 0;  ///< Of the whole step.
    Vec3d gravity{};
    double drag = 0;
    double rest_speed = 0;
    std::uint64_t seed = 0;
    Vec3d periodic{};
    Vec3d stride{};    ///< How far a particle may go on each periodic axis before it could meet another's next image.
    double reach = 0;  ///< The size of the colliders' coordinates.

    const BodyView* fixed = nullptr;
    std::span<const Prop> props{};
    TreeView prop_tree{};  ///< Only if there are many.
    std::span<const std::uint32_t> prop_order{};
    std::span<const Stretch> stretches{};
    std::span<const Surface> surfaces{};
    std::span<const Vec3d> belts{};
    std::span<const ContactLaw> laws{};
    std::uint32_t law_sides = 0;
    std::span<const double> molar_masses{};  ///< By `LawIndex`.
    bool weighs = false;                     ///< Whether any surface does.

    [[nodiscard]] constexpr double clock(double time) const { return min(start + time, latest); }
    [[nodiscard]] constexpr bool wraps() const { return periodic.x + periodic.y + periodic.z > 0; }
    [[nodiscard]] constexpr const ContactLaw& law(LawIndex a, LawIndex b) const { return laws[a * law_sides + b]; }
    template <typename Real>
    [[nodiscard]] CAROM_HOST_DEVICE Real skin(const Vec3<Real>& point) const {
        return (max_norm(point) + reach) * tolerance::skin;
    }
    [[nodiscard]] CAROM_HOST_DEVICE double push_out_speed(double radius) const {
        return max(tolerance::push_out * radius / dt, 2 * length(gravity) * dt);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Fall fall(double time) const { return Fall::over(time, gravity, drag); }

    /// Over what is left of the stage.
    [[nodiscard]] CAROM_HOST_DEVICE Fall fall_from(double time) const { return fall(duration - time); }

    /// The shortest of an offset's periodic images.
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> nearest_image(const Vec3<Real>& offset) const {
        return {folded(offset.x, periodic.x), folded(offset.y, periodic.y), folded(offset.z, periodic.z)};
    }

    /// Which of a prop's stretches is the last to start at or before a time.
    [[nodiscard]] constexpr std::size_t piece_at(const Prop& prop, double time) const {
        std::size_t low = 0, high = prop.pieces;
        while (high - low > 1) {
            const std::size_t middle = (low + high) / 2;
            (stretches[prop.stretches + middle].start_time <= time ? low : high) = middle;
        }
        return low;
    }

    /// The prop must move.
    [[nodiscard]] constexpr double end_of_piece(const Prop& prop, std::size_t piece) const {
        return stretches[prop.stretches + piece].end_time;
    }

    [[nodiscard]] CAROM_DEVICE_CALL Placement place(const Prop& prop, std::size_t piece, double time) const {
        if (prop.stretches == no_index) return {};
        const Stretch& path = stretches[prop.stretches + piece];
        if (!prop.moves) return {prop.pivot, path.start, path.start_rotation, {}, {}};
        const double span = path.end_time - path.start_time;
        const double share = (time - path.start_time) / span;
        // Written so that both ends are met to the bit, whichever of two pieces is asked.
        return {prop.pivot, path.start * (1 - share) + path.end * share + path.bulge * (share * (1 - share)),
                nlerp(path.start_rotation, path.end_rotation, share),
                (path.end - path.start + path.bulge * (1 - 2 * share)) / span,
                lerp(path.start_spin, path.end_spin, share)};
    }

    [[nodiscard]] CAROM_HOST_DEVICE Placement place(const Prop& prop, double time) const {
        return place(prop, piece_at(prop, time), time);
    }

    /// Of the body that holds a collider.
    [[nodiscard]] CAROM_HOST_DEVICE Placement place(const Surface& surface, double time) const {
        return surface.prop == no_index ? Placement{} : place(props[surface.prop], time);
    }

    [[nodiscard]] constexpr bool moves(const Surface& surface) const {
        return surface.prop != no_index && props[surface.prop].moves;
    }

    /// The part of a belt's velocity that runs along its surface.
    [[nodiscard]] constexpr Vec3d belt_velocity(const Surface& surface, const Vec3d& normal) const {
        return surface.belt == no_index ? Vec3d{} : reject(belts[surface.belt], normal);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Vec3d surface_velocity(const Surface& surface, const Vec3d& point,
                                                           const Vec3d& normal, double time) const {
        const Vec3d belt = belt_velocity(surface, normal);
        return moves(surface) ? belt + place(surface, time).velocity_at(point) : belt;
    }
};

}  // namespace carom::engine

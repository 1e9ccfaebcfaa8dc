#pragma once

#include <span>

#include "carom/math/quaternion.hpp"
#include "carom/sim/collider.hpp"
#include "carom/sim/tolerances.hpp"
#include "collision/src/queries.hpp"
#include "sim/src/colliders/stage_joint.hpp"
#include "sim/src/particles/free_fall.hpp"
#include "sim/src/particles/particles.hpp"

// A stage is a step, or a part of one. This is all that a particle can meet or feel during it, as plain read-only data.
// Times count from the start of that stage.
namespace carom::engine {

/// The shortest periodic image of an offset along one axis. A period of 0 or infinity leaves it as it is.
template <typename Real, typename Period>
[[nodiscard]] constexpr Real folded(Real along, Period period) {
    return select(along > Real(period / 2), along - period, select(along < Real(-period / 2), along + period, along));
}

/// Rounding decides on which side of a sensor on a periodic face a path ends. So a search for sensors goes on beyond
/// the face by this many periods, and comes in from as far outside the opposite one.
inline constexpr double beyond_face = 0x1p-44;

/// What the step needs to know of a collider, apart from its geometry.
struct SurfaceProperties {
    Mask mask = 0;  ///< Empty if it is switched off.
    std::uint32_t body = no_index;
    std::uint32_t belt = no_index;
    std::uint32_t joint = no_index;      ///< The one that moves it.
    std::uint32_t load_site = no_index;  ///< Only if it is gauged, and a load's tag and point need translating.
    MaterialIndex material = 0;          ///< Its column in the table of laws.
    Response response = Response::bounce;
    bool concave = false;        ///< Smoothly so, not by facets.
    bool plain = false;          ///< An impact on it is a bounce by its contact law, and at most a `Load` besides.
    bool measures_load = false;  ///< Its gauges want every contact's `Load`.
    bool counts = false;         ///< They want those of absorptions and crossings.
    double diffuse = 0, temperature = 0, sticking = 0;
};

/// How to translate the place of a load on a gauged collider into that collider's own terms.
///
/// A tag's feature also tells which copy of a static collider was touched. The triangles of each copy are numbered on
/// from those of the copy before it. The copies of other shapes count down from -1.
struct LoadSite {
    std::uint32_t triangles = 0;  ///< Of one copy.
    /// Where the shifts of its copies start in `Stage::site_vectors`. None if it has no copies.
    std::uint32_t first_shift = no_index;
    /// Where its `face_normals` stand in `Stage::site_vectors`, turned into the frame of its body.
    std::uint32_t first_face = 0, face_count = 0;
};

/// Where a rigid body is at one moment, and how it moves.
struct KinematicState {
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
struct MotionSegment {
    double start_time = 0, end_time = 0;
    Vec3d start, end;
    Vec3d bulge{};  ///< Four times the distance of the parabola's middle from the straight line's.
    Quatd start_rotation, end_rotation;
    Vec3d start_spin{}, end_spin{};
};

/// A rigid group of colliders that moves along a given path, or that only senses.
struct KinematicBody {
    const CompoundView* compound = nullptr;
    Vec3d pivot;
    Bounds bounds;                             ///< In the world, throughout the stage.
    std::uint32_t motion_segments = no_index;  ///< The first of its motion segments. None if its frame is the world's.
    std::uint32_t segment_count = 1;           ///< How many they are. They cover the stage.
    std::uint32_t joint = no_index;            ///< The one that moves it.
    bool senses = false;
    double travel = infinity;  ///< No point of it goes further during this stage.
    bool moves = false;        ///< During this stage.

    // In a periodic world, a rigid group has one such body for each of its images near the box.
    std::uint8_t enclosed_axes = 0;  ///< A bit for each axis along which it repeats, if it `PeriodicPart::encloses`.
    std::uint32_t first_image = 0, image_count = 0;  ///< The group's further bodies. Only its first body has them.
    Vec3d shift{};                                   ///< From the colliders' own poses to this image.
};

struct Stage {
    double start = 0;  ///< World times.
    double end = 0;
    double latest = 0;  ///< The last world time before the end.
    double duration = 0;
    double dt = 0;  ///< Of the whole step.
    Vec3d gravity{};
    double drag = 0;
    double gravity_size = 0;  ///< The length of `gravity`.
    double rest_speed = -1;   ///< Negative if the settings give none.
    std::uint64_t seed = 0;
    Vec3d periodic{};
    Vec3d stride{};     ///< How far a particle may go on each periodic axis before it could meet another's next image.
    double extent = 0;  ///< What the colliders add to the size of a particle's coordinates. See `tolerance::extent`.
    bool has_far_colliders = false;  ///< Whether a chord must keep to `tolerance::longest_chord`.

    const CompoundView* static_body = nullptr;
    std::span<const KinematicBody> kinematic_bodies{};
    BvhView body_bvh{};  ///< Only if there are many.
    std::span<const std::uint32_t> body_order{};
    std::span<const MotionSegment> motion_segments{};
    std::span<const SurfaceProperties> surfaces{};
    std::span<const Vec3d> belts{};
    std::span<const LoadSite> load_sites{};
    std::span<const Vec3d> site_vectors{};
    std::span<const ContactLaw> laws{};
    std::uint32_t law_columns = 0;           ///< How many columns the table has.
    std::span<const double> molar_masses{};  ///< By `MaterialIndex`.
    bool measures_load = false;              ///< Whether any surface does.

    // Only for a stage that the colliding stepper takes.
    std::span<const StageJoint> joints{};
    bool has_clumps = false;
    bool particles_collide = true;

    [[nodiscard]] constexpr double clock(double time) const { return min(start + time, latest); }
    [[nodiscard]] constexpr bool wraps() const { return periodic.x + periodic.y + periodic.z > 0; }
    [[nodiscard]] constexpr const ContactLaw& law(MaterialIndex a, MaterialIndex b) const {
        return laws[a * law_columns + b];
    }
    template <typename Real>
    [[nodiscard]] CAROM_HOST_DEVICE Real skin(const Vec3<Real>& point) const {
        return (max_norm(point) + extent) * tolerance::skin;
    }
    /// The same for a particle. A ball that is tiny beside the largest collider gives up most of the skin's margin over
    /// the rounding errors, so that it keeps its own size.
    template <typename Real>
    [[nodiscard]] CAROM_HOST_DEVICE Real skin(const Vec3<Real>& point, Real radius) const {
        const Real for_ball =
            min(max(radius * (tolerance::jam_gap / tolerance::skin), Real(extent / 64)), Real(extent));
        return (max_norm(point) + select(radius > Real(0), for_ball, Real(extent))) * tolerance::skin;
    }
    /// The speed that gravity gives in a fall of so many radii.
    template <typename Real>
    [[nodiscard]] CAROM_HOST_DEVICE Real fall_speed(Real radius, double radii) const {
        return sqrt(select(radius > Real(0), radius, Real(tolerance::point_radius)) * (2 * gravity_size)) * sqrt(radii);
    }

    /// How fast a deep overlap is worked off.
    template <typename Real>
    [[nodiscard]] CAROM_HOST_DEVICE Real push_out_speed(Real radius) const {
        return max(radius * tolerance::push_out_rate, fall_speed(radius, 8 * tolerance::slop));
    }

    /// A chord near a collider that is stopped sooner than this has made no progress.
    [[nodiscard]] constexpr double progress_time() const {
        constexpr double least_segments = 16;
        double segments = least_segments;
        for (const KinematicBody& body : kinematic_bodies) segments = max(segments, double(body.segment_count));
        return duration * (least_segments * tolerance::least_progress) / segments;
    }

    [[nodiscard]] CAROM_HOST_DEVICE FreeFall fall(double time) const { return FreeFall::over(time, gravity, drag); }

    /// Over what is left of the stage.
    [[nodiscard]] CAROM_HOST_DEVICE FreeFall fall_from(double time) const { return fall(duration - time); }

    /// The shortest of an offset's periodic images.
    template <typename Real>
    [[nodiscard]] constexpr Vec3<Real> nearest_image(const Vec3<Real>& offset) const {
        return {folded(offset.x, periodic.x), folded(offset.y, periodic.y), folded(offset.z, periodic.z)};
    }

    /// Which of a kinematic body's motion segments is the last to start at or before a time.
    [[nodiscard]] constexpr std::size_t segment_at(const KinematicBody& body, double time) const {
        std::size_t low = 0, high = body.segment_count;
        while (high - low > 1) {
            const std::size_t middle = (low + high) / 2;
            (motion_segments[body.motion_segments + middle].start_time <= time ? low : high) = middle;
        }
        return low;
    }

    /// The kinematic body must move.
    [[nodiscard]] constexpr double end_of_segment(const KinematicBody& body, std::size_t segment) const {
        return motion_segments[body.motion_segments + segment].end_time;
    }

    [[nodiscard]] CAROM_DEVICE_CALL KinematicState place(const KinematicBody& body, std::size_t segment,
                                                         double time) const {
        if (body.motion_segments == no_index) return {};
        const MotionSegment& path = motion_segments[body.motion_segments + segment];
        if (!body.moves) return {body.pivot, path.start, path.start_rotation, {}, {}};
        const double span = path.end_time - path.start_time;
        const double fraction = (time - path.start_time) / span;
        // Written so that both ends are met to the bit, whichever of two segments is asked.
        return {body.pivot,
                path.start * (1 - fraction) + path.end * fraction + path.bulge * (fraction * (1 - fraction)),
                nlerp(path.start_rotation, path.end_rotation, fraction),
                (path.end - path.start + path.bulge * (1 - 2 * fraction)) / span,
                lerp(path.start_spin, path.end_spin, fraction)};
    }

    [[nodiscard]] CAROM_HOST_DEVICE KinematicState place(const KinematicBody& body, double time) const {
        return place(body, segment_at(body, time), time);
    }

    /// Whether a body acts on a particle that is at `point`. See `PeriodicPart::encloses`.
    [[nodiscard]] CAROM_HOST_DEVICE bool acts_at(const KinematicBody& body, const Vec3d& point, double time) const {
        if (body.enclosed_axes == 0) [[likely]]
            return true;
        const Vec3d offset = point - place(body, time).position;
        bool nearest = true;
        for (int axis = 0; axis < 3; ++axis)
            nearest &= (body.enclosed_axes >> axis & 1) == 0 || abs(offset[axis]) <= periodic[axis] / 2;
        return nearest;
    }

    /// The kinematic body that holds a collider. Of its periodic images, it is the one that is touched at `point`.
    [[nodiscard]] CAROM_HOST_DEVICE const KinematicBody& body_at(const SurfaceProperties& surface, const Vec3d& point,
                                                                 double time) const {
        const KinematicBody& first = kinematic_bodies[surface.body];
        return first.image_count == 0 ? first
                                      : touched_image(first, ColliderId(&surface - surfaces.data()), point, time);
    }

    [[nodiscard, gnu::noinline]] CAROM_HOST_DEVICE const KinematicBody& touched_image(const KinematicBody& first,
                                                                                      ColliderId collider,
                                                                                      const Vec3d& point,
                                                                                      double time) const {
        const KinematicBody* touched = &first;
        double least = infinity;
        for (std::uint32_t image = 0; image <= first.image_count; ++image) {
            const KinematicBody& body = image == 0 ? first : kinematic_bodies[first.first_image + image - 1];
            if (!body.bounds.overlaps(Bounds{point, point}.grown(least))) continue;
            TaggedNearest nearest{{least}, {no_index}};
            find_nearest(
                *body.compound, place(body, time).to_body(point), [&](ColliderId id) { return id == collider; },
                nearest);
            if (abs(nearest.distance) < least) touched = &body, least = abs(nearest.distance);
        }
        return *touched;
    }

    /// Of the body that holds a collider, which is touched at `point`.
    [[nodiscard]] CAROM_HOST_DEVICE KinematicState place(const SurfaceProperties& surface, const Vec3d& point,
                                                         double time) const {
        return surface.body == no_index ? KinematicState{} : place(body_at(surface, point, time), time);
    }

    /// Takes the tag and the point of a contact, and makes them what the collider's tally wants: those of the same
    /// place on the collider itself, if a periodic image was touched. On a collider with faces, the face that the
    /// `normal` points out of becomes the feature.
    CAROM_HOST_DEVICE void translate_for_tally(Tag& tag, Vec3d& point, Vec3d normal, double time) const {
        const SurfaceProperties& surface = surfaces[tag.collider];
        if (surface.load_site == no_index) return;
        const LoadSite& site = load_sites[surface.load_site];
        if (site.first_shift != no_index) {
            const std::uint32_t copy = tag.feature < 0 ? -1 - tag.feature : tag.feature / site.triangles;
            point -= site_vectors[site.first_shift + copy];
            tag.feature -= std::int32_t(copy * site.triangles);
        } else if (surface.body != no_index) {
            const KinematicBody& body = body_at(surface, point, time);
            point -= body.shift;
            normal = rotate(conjugate(place(body, time).rotation), normal);
        }
        if (site.face_count > 0)
            tag.feature = std::int32_t(face_toward(site_vectors.subspan(site.first_face, site.face_count), normal));
    }

    [[nodiscard]] constexpr bool moves(const SurfaceProperties& surface) const {
        return surface.body != no_index && kinematic_bodies[surface.body].moves;
    }

    /// The part of a belt's velocity that runs along its surface.
    [[nodiscard]] constexpr Vec3d belt_velocity(const SurfaceProperties& surface, const Vec3d& normal) const {
        return surface.belt == no_index ? Vec3d{} : reject(belts[surface.belt], normal);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Vec3d surface_velocity(const SurfaceProperties& surface, const Vec3d& point,
                                                           const Vec3d& normal, double time) const {
        const Vec3d belt = belt_velocity(surface, normal);
        return moves(surface) ? belt + place(surface, point, time).velocity_at(point) : belt;
    }

    /// The axis of the joint that moves a collider. Of its periodic images, it is the one that is touched at `point`.
    [[nodiscard]] JointAxis joint_axis(const SurfaceProperties& surface, const Vec3d& point, double time) const {
        JointAxis axis = joints[surface.joint].axis_at(time);
        axis.pivot += body_at(surface, point, time).shift;
        return axis;
    }

    /// How a point of a collider that has a joint moves: for a unit of the joint's speed, and with none.
    [[nodiscard]] std::pair<Vec3d, Vec3d> joint_point(const SurfaceProperties& surface, const Vec3d& point,
                                                      const Vec3d& normal, double time) const {
        const StageJoint& joint = joints[surface.joint];
        const Vec3d direction = joint_axis(surface, point, time).velocity_at(point);
        return {direction, joint.driven
                               ? surface_velocity(surface, point, normal, time) - direction * joint.pose.speed_at(time)
                               : belt_velocity(surface, normal)};
    }
};

}  // namespace carom::engine

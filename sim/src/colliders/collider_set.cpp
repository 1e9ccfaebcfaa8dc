#include "sim/src/colliders/collider_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/validate.hpp"
#include "collision/src/incremental_grid.hpp"
#include "sim/src/colliders/queries.hpp"

namespace carom::engine {
namespace {

void check_triangles(std::size_t count) {
    if (count > limits::triangles) throw Error(fmt::format("a world holds at most {} triangles", limits::triangles));
}

void check_query(const Vec3d& point) {
    if (!(is_finite(point) && max_norm(point) <= limits::magnitude))
        throw Error("a query's position is not finite, or too far out");
}

/// The transform with no motion that makes `motion` start from `pose`. An oscillation with a phase starts off centre.
Transformd rest_for(const Transformd& pose, const Motion& motion) {
    if (!motion.keyframes.empty()) return pose;
    const Transformd start = moved(pose, motion, motion.start);
    if (start == pose) return pose;
    const Quatd back = pose.rotation * conjugate(start.rotation);
    const Vec3d shift = pose.position - start.position;
    return {pose.position + (motion.about ? rotate(back, shift) : shift), back * pose.rotation, pose.scale};
}

/// Whether a change of a collider leaves its joint where that has come to.
bool joint_goes_on(const Collider& old, const Collider& changed) {
    const auto mounting = [](const Collider& collider, const Joint& joint) {
        return std::tie(collider.transform, collider.parent, joint.kind, joint.axis, joint.about, joint.speed);
    };
    return old.joint && changed.joint && mounting(old, *old.joint) == mounting(changed, *changed.joint);
}

/// The image of a point that lies in the periodic box.
Vec3d wrapped(const Stage& stage, const Vec3d& point) { return image_near(point, stage.periodic / 2, stage.periodic); }

/// Where a line leaves the periodic box, and the jump from that face to the opposite one. A line that ends in the box
/// gives its end, and no jump.
std::pair<Vec3d, Vec3d> leave_box(const Stage& stage, const Vec3d& from, const Vec3d& to) {
    std::pair<Vec3d, Vec3d> exit{to, {}};
    double earliest = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const double period = stage.periodic[axis], move = to[axis] - from[axis];
        if (period == 0 || move == 0) continue;
        const double face = period * (move > 0 ? 1 + beyond_face : -beyond_face);
        const double fraction = max((face - from[axis]) / move, 0.0);
        if (fraction >= earliest) continue;
        earliest = fraction;
        exit = {from + (to - from) * fraction, {}};
        exit.first[axis] = face;
        exit.second[axis] = move > 0 ? -period : period;
    }
    return exit;
}

/// Sweeps a cast that ends at `to` through a stage in which nothing moves. The stop's delay is a fraction of the cast.
Stop sweep_still(const Stage& stage, const Cast& cast, const Vec3d& to, Mask mask, Sensors sensors) {
    const Chord chord{cast, 0, 1, mask};
    Stop stop = first_stop(stage, chord);
    if (sensors == Sensors::ignore) return stop;
    find_crossings(stage, chord, to, 1, [&](double fraction, const Vec3d& normal, const Tag& tag) {
        if (fraction < stop.delay || (fraction == stop.delay && !stop.hit))
            stop = {fraction, cast.at(fraction), true, dot(normal, cast.move) > 0 ? -normal : normal, tag};
    });
    return stop;
}

}  // namespace

const Collider& ColliderSet::check(ColliderId id) const {
    if (id >= colliders_.size()) throw Error(fmt::format("there is no collider {}", id));
    return colliders_[id];
}

const JointState& ColliderSet::joint(ColliderId id) const {
    if (!check(id).joint) throw Error(fmt::format("collider '{}' has no joint", colliders_[id].name));
    return *std::ranges::lower_bound(joints_, id, {}, &JointState::collider);
}

void ColliderSet::set_joints(std::span<const JointState> joints) {
    joints_.assign(joints.begin(), joints.end());
    if (!stale_) built_.place_joints(joints_);
    present_.invalidate();
}

void ColliderSet::invalidate() {
    stale_ = supports_changed = true;
    ++revision_;
    building_.invalidate();
    present_.invalidate();
}

const CollisionWorld& ColliderSet::built(const Environment& environment) const {
    building_.get([&](std::monostate /*nothing*/) {
        if (stale_) built_.update(colliders_, environment.settings, environment.workers);
        built_.place_joints(joints_);
        stale_ = false;
    });
    return built_;
}

void ColliderSet::fit_distance_fields(std::size_t count, double room, const Environment& environment) {
    static_cast<void>(built(environment));
    built_.fit_distance_fields(count, room, environment.workers);
}

const Stage& ColliderSet::now(const Environment& environment) const {
    const auto prepare = [&](StageStore& store) {
        built(environment).prepare_stage(environment.settings, environment.time(), environment.time(), 0, store);
    };
    return present_.get(prepare).stage;
}

ColliderId ColliderSet::add(std::vector<Collider> colliders, const Environment& environment) {
    const auto first = ColliderId(colliders_.size());
    if (colliders.size() > limits::colliders - first)
        throw Error(fmt::format("a world holds at most {} colliders", limits::colliders));
    std::size_t triangles = triangles_;
    bool is_surely_sound = true;  // Whether the hierarchy needs no check.
    for (ColliderId id = first; const Collider& collider : colliders) {
        validate(collider, environment.settings);
        check_triangles(triangles += triangle_count(collider.shape));
        is_surely_sound &= !collider.parent || (*collider.parent < id && !collider.joint);
        ++id;
    }
    if (!is_surely_sound) {
        std::vector<Collider> all = colliders_;
        all.insert(all.end(), colliders.begin(), colliders.end());
        const Hierarchy checked(all);
    }

    absorbers_ += std::ranges::count(colliders, Response::absorb, &Collider::response);
    for (ColliderId id = first; const Collider& collider : colliders) {
        if (collider.joint) joints_.push_back({id, 0, collider.joint->speed});
        ++id;
    }
    std::ranges::move(colliders, std::back_inserter(colliders_));
    triangles_ = triangles;
    invalidate();
    return first;
}

void ColliderSet::set(ColliderId id, Collider collider, const Environment& environment) {
    const Collider& old = check(id);
    validate(collider, environment.settings);
    const std::size_t triangles = triangles_ - triangle_count(old.shape) + triangle_count(collider.shape);
    check_triangles(triangles);
    if (collider.parent != old.parent || (collider.joint && !old.joint)) {
        std::vector<Collider> all = colliders_;
        all[id] = collider;
        const Hierarchy checked(all);
    }

    // The keyframes that `move` left come back in a caller's copy of the collider, and would override its new pose.
    const bool has_new_pose =
        collider.transform.position != old.transform.position || collider.transform.rotation != old.transform.rotation;
    if (has_new_pose && is_one_step_move(old.motion, environment.settings.dt) &&
        is_one_step_move(collider.motion, environment.settings.dt))
        collider.motion.keyframes.clear();

    if (!joint_goes_on(old, collider)) {
        std::erase_if(joints_, [&](const JointState& state) { return state.collider == id; });
        if (collider.joint)
            joints_.insert(std::ranges::lower_bound(joints_, id, {}, &JointState::collider),
                           {id, 0, collider.joint->speed});
    }
    absorbers_ += int(collider.response == Response::absorb) - int(old.response == Response::absorb);
    colliders_[id] = std::move(collider);
    triangles_ = triangles;
    invalidate();
}

void ColliderSet::drive(ColliderId id, const Transformd& rest, Motion motion, const Environment& environment) {
    validate(motion, environment.settings);
    Collider& collider = colliders_[id];
    if (collider.joint && moves(motion))
        throw Error(fmt::format("collider '{}' has a joint, so it cannot be given a motion", collider.name));
    // A game moves a collider every step. Once it has a moving frame, that changes nothing else.
    const bool keeps_frame = moves(collider.motion) && moves(motion) && collider.motion.surface_velocity == Vec3d{} &&
                             motion.surface_velocity == Vec3d{};
    const bool jumps =
        moved(collider.transform, collider.motion, environment.time()) != moved(rest, motion, environment.time());
    collider.transform = rest;
    collider.motion = std::move(motion);
    if (!keeps_frame) return invalidate();

    if (environment.settings.periodic != Vec3d{}) {
        // How it repeats follows from its motion. The bodies whose parts are the same are kept.
        stale_ = true;
        building_.invalidate();
    }
    if (!stale_) built_.update_moving_frame(id, collider);
    supports_changed |= jumps;
    present_.invalidate();
}

void ColliderSet::set_motion(ColliderId id, Motion motion, const Environment& environment) {
    const Collider& collider = check(id);
    validate(motion, environment.settings);
    Transformd pose = moved(collider.transform, collider.motion, environment.time());
    pose.rotation = normalized(pose.rotation);
    if (!motion.keyframes.empty() && motion.keyframes[0].time > 0 && !motion.loop)
        motion.keyframes.insert(motion.keyframes.begin(), {0, pose.position, pose.rotation});
    motion.start += environment.time();
    const Transformd rest = rest_for(pose, motion);
    drive(id, rest, std::move(motion), environment);
}

void ColliderSet::move(ColliderId id, const Vec3d& position, const Quatd& rotation, const Environment& environment) {
    const Collider& collider = check(id);
    const Transformd pose = moved(collider.transform, collider.motion, environment.time());
    const Keyframe from{environment.time(), pose.position, pose.rotation}, to{environment.time(1), position, rotation};
    drive(id, {position, rotation, pose.scale},
          {.keyframes = {from, to}, .surface_velocity = collider.motion.surface_velocity}, environment);
}

Transformd ColliderSet::pose(ColliderId id, const Environment& environment) const {
    check(id);
    return built(environment).hierarchy().pose(id, environment.time());
}

std::optional<Touch> ColliderSet::sweep(const Vec3d& from, const Vec3d& to, double radius, Mask mask, Sensors sensors,
                                        const Environment& environment) const {
    check_query(from);
    check_query(to);
    if (!(radius >= 0 && radius <= limits::magnitude)) throw Error("a sweep's radius must be finite and not negative");
    const Stage& stage = now(environment);
    for (int axis = 0; axis < 3; ++axis) {
        if (stage.periodic[axis] > 0 && radius > stage.periodic[axis] / 4)
            throw Error("a sweep's radius may be at most a quarter of the periodic box");
    }

    // The path is swept in pieces, each of which lies in the periodic box. `shift` takes a piece there.
    constexpr int most_pieces = 1'000'000;
    Vec3d start = wrapped(stage, from), shift = start - from;
    for (int piece = 0; piece < most_pieces; ++piece) {
        const auto [end, jump] = leave_box(stage, start, to + shift);
        const Cast cast = cast_of(stage, start, end - start, radius);
        const Stop stop = sweep_still(stage, cast, end, mask, sensors);
        if (stop.hit) {
            const bool sensed = stage.surfaces[stop.tag.collider].response == Response::sense;
            return Touch{stop.tag.collider, built_.number_of(stop.tag),
                         stop.position - shift - stop.normal * (sensed ? 0 : cast.radius), stop.normal,
                         length(start - shift - from) + stop.delay * length(cast.move)};
        }
        if (stop.delay < 1) {
            start = stop.position;
            continue;
        }
        if (jump == Vec3d{}) return std::nullopt;
        start = end + jump * (1 + 2 * beyond_face);
        shift += jump;
    }
    throw Error(fmt::format("a sweep may cross at most {} periodic faces", most_pieces));
}

std::optional<Touch> ColliderSet::nearest(const Vec3d& point, double within, Mask mask,
                                          const Environment& environment) const {
    check_query(point);
    const Stage& stage = now(environment);
    std::optional<Touch> best;
    const auto search = [&](const Vec3d& image, const auto& is_real) {
        const std::optional<TaggedNearest> found = nearest_surface(stage, image, 0, within, in_layers(stage, mask));
        if (!found || !is_real(*found)) return;
        best = {found->tag.collider, built_.number_of(found->tag), found->surface_point(point), found->normal,
                found->distance};
        within = found->distance;
    };
    const Vec3d inside = wrapped(stage, point);
    search(inside, [](const TaggedNearest& /*found*/) { return true; });
    if (!stage.wraps()) return best;

    // The colliders' images end a margin beyond the box. What lies further is found from the point's own images.
    const Bounds known{stage.periodic * -image_margin, stage.periodic * (1 + image_margin)};
    const auto is_known = [&](const Vec3d& place, double around) {
        bool all = true;
        for (int axis = 0; axis < 3; ++axis) {
            all &= stage.periodic[axis] == 0 ||
                   (place[axis] - around >= known.low[axis] && place[axis] + around <= known.high[axis]);
        }
        return all;
    };
    if (is_known(inside, max(within, 0.0))) return best;
    for_each_image(inside, Bounds{{}, stage.periodic}.grown(within), stage.periodic, [&](const Vec3d& image) {
        search(image, [&](const TaggedNearest& found) {
            return found.distance >= 0 && found.distance < within && is_known(found.surface_point(image), 0);
        });
    });
    return best;
}

std::optional<ColliderId> ColliderSet::solid_at(const Vec3d& point, Mask mask, const Environment& environment) const {
    // A centre on a surface may be a rounding error behind it.
    const std::optional<Touch> found =
        nearest(point, -now(environment).skin(point) - std::numeric_limits<double>::min(), mask, environment);
    return found ? std::optional(found->collider) : std::nullopt;
}

}  // namespace carom::engine

// Adding, changing and asking a world's colliders.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "carom/sim/limits.hpp"
#include "carom/sim/validate.hpp"
#include "sim/src/world/state.hpp"

namespace carom {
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

}  // namespace

void World::State::scenery_changed() {
    scenery_stale = sleepers_stale = books_stale = true;
    workspace.next_fitting = 0;
    building.invalidate();
    present.invalidate();
}

void World::State::update_scenery() const {
    if (scenery_stale) scenery.update(colliders, settings, workers);
    scenery_stale = false;
}

void World::State::wake_sleepers() {
    if (!std::exchange(sleepers_stale, false)) return;
    for (std::uint8_t& flags : std::span(particles.view().status, particles.size())) flags = status::woken(flags);
}

const engine::Scenery& World::State::built_scenery() const {
    building.get([&](std::monostate /*nothing*/) { update_scenery(); });
    return scenery;
}

const Stage& World::State::now() const {
    const auto trace = [&](StageStore& store) {
        built_scenery().trace(settings, time_at(steps), time_at(steps), 0, store);
    };
    return present.get(trace).stage;
}

void World::State::check_collider_id(ColliderId id) const {
    if (id >= colliders.size()) throw Error(fmt::format("there is no collider {}", id));
}

ColliderId World::add_collider(Collider collider) { return add_colliders({std::move(collider)}); }

ColliderId World::add_colliders(std::vector<Collider> colliders) {
    State& state = *state_;
    const auto first = ColliderId(state.colliders.size());
    if (colliders.size() > limits::colliders - first)
        throw Error(fmt::format("a world holds at most {} colliders", limits::colliders));
    std::size_t triangles = state.triangles;
    bool parents_first = true;
    for (ColliderId id = first; const Collider& collider : colliders) {
        validate(collider, state.settings);
        check_triangles(triangles += triangle_count(collider.shape));
        parents_first &= !collider.parent || *collider.parent < id;
        ++id;
    }
    if (!parents_first) {
        std::vector<Collider> all = state.colliders;
        all.insert(all.end(), colliders.begin(), colliders.end());
        const Hierarchy checked(all);
    }
    std::ranges::move(colliders, std::back_inserter(state.colliders));
    state.triangles = triangles;
    state.scenery_changed();
    return first;
}

void World::set_collider(ColliderId id, Collider collider) {
    State& state = *state_;
    state.check_collider_id(id);
    validate(collider, state.settings);
    const std::size_t triangles =
        state.triangles - triangle_count(state.colliders[id].shape) + triangle_count(collider.shape);
    check_triangles(triangles);
    if (collider.parent != state.colliders[id].parent) {
        std::vector<Collider> all = state.colliders;
        all[id] = collider;
        const Hierarchy checked(all);
    }
    state.colliders[id] = std::move(collider);
    state.triangles = triangles;
    state.scenery_changed();
}

void World::State::drive(ColliderId id, const Transformd& rest, Motion motion) {
    validate(motion, settings);
    Collider& collider = colliders[id];
    // A game moves a collider every step. Once it is a carrier, that changes nothing but its own frame.
    const bool carried_on = moves(collider.motion) && moves(motion) && collider.motion.surface_velocity == Vec3d{} &&
                            motion.surface_velocity == Vec3d{};
    const bool jumps = moved(collider.transform, collider.motion, time_at(steps)).position !=
                       moved(rest, motion, time_at(steps)).position;
    collider.transform = rest;
    collider.motion = std::move(motion);
    if (!carried_on) return scenery_changed();
    if (!scenery_stale) scenery.update_carrier(id, collider);
    sleepers_stale |= jumps;
    present.invalidate();
}

void World::set_motion(ColliderId id, Motion motion) {
    state_->check_collider_id(id);
    validate(motion, settings());
    const Collider& collider = state_->colliders[id];
    Transformd pose = moved(collider.transform, collider.motion, time());
    pose.rotation = normalized(pose.rotation);
    if (!motion.keyframes.empty() && motion.keyframes[0].time > 0 && !motion.loop) {
        motion.keyframes.insert(motion.keyframes.begin(), {0, pose.position, pose.rotation});
    }
    motion.start += time();
    const Transformd rest = rest_for(pose, motion);
    state_->drive(id, rest, std::move(motion));
}

void World::move_collider(ColliderId id, const Vec3d& position, const Quatd& rotation) {
    state_->check_collider_id(id);
    const Collider& collider = state_->colliders[id];
    const Transformd pose = moved(collider.transform, collider.motion, time());
    state_->drive(
        id, pose,
        {.keyframes = {{time(), pose.position, pose.rotation}, {state_->time_at(steps() + 1), position, rotation}},
         .surface_velocity = collider.motion.surface_velocity});
}

std::span<const Collider> World::colliders() const { return state_->colliders; }

Transformd World::pose(ColliderId id) const {
    state_->check_collider_id(id);
    return state_->built_scenery().hierarchy().pose(id, time());
}

std::optional<Touch> World::sweep(const Vec3d& from, const Vec3d& to, double radius, Mask mask, Sensors sensors) const {
    check_query(from);
    check_query(to);
    if (!(radius >= 0 && radius <= limits::magnitude)) throw Error("a sweep's radius must be finite and not negative");
    const Stage& stage = state_->now();
    const double skin = stage.skin(from), distance = length(to - from);
    // Nothing moves in this stage, so time can stand for the share of the way.
    const Chord chord{{from, to - from, max(radius, skin), tolerance::rounding * skin}, 0, 1, mask};
    Stop stop = first_stop(stage, chord);
    if (sensors == Sensors::include) {
        find_crossings(stage, chord, to, 1, [&](double share, const Vec3d& normal, const Tag& tag) {
            if (share < stop.delay || !stop.hit)  // One at the very end counts too.
                stop = {share, chord.cast.at(share), true, dot(normal, to - from) > 0 ? -normal : normal, tag};
        });
    }
    if (!stop.hit) return std::nullopt;
    const bool sensed = stage.surfaces[stop.tag.collider].response == Response::sense;
    return Touch{stop.tag.collider, state_->scenery.number_of(stop.tag),
                 stop.position - stop.normal * (sensed ? 0 : chord.cast.radius), stop.normal, stop.delay * distance};
}

std::optional<Touch> World::nearest(const Vec3d& point, double within, Mask mask) const {
    check_query(point);
    const Stage& stage = state_->now();
    const std::optional<TaggedNearest> found = nearest_surface(stage, point, 0, within, in_layers(stage, mask));
    if (!found) return std::nullopt;
    return Touch{found->tag.collider, state_->scenery.number_of(found->tag), found->foot(point), found->normal,
                 found->distance};
}

std::optional<ColliderId> World::solid_at(const Vec3d& point, Mask mask) const {
    // A centre on a surface may be a rounding error behind it.
    const std::optional<Touch> found =
        nearest(point, -state_->now().skin(point) - std::numeric_limits<double>::min(), mask);
    return found ? std::optional(found->collider) : std::nullopt;
}

}  // namespace carom

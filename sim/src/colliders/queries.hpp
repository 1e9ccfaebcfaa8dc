#pragma once

#include "collision/src/queries.hpp"
#include "sim/src/colliders/stage.hpp"

// Questions to all the colliders of a stage, moving ones included, in the world's frame.
namespace carom::engine {

/// A particle's distances to colliders, in metres. A point's come from the skin.
struct Margins {
    double radius, slack, touch;

    CAROM_HOST_DEVICE Margins(const Stage& stage, const Ball& ball, const Vec3d& position) {
        const double skin = stage.skin(position, ball.radius);
        radius = max(ball.radius, skin);
        slack = max(tolerance::slack * ball.radius, skin / 4);
        touch = max(tolerance::touch * ball.radius, 2 * skin);
    }

    [[nodiscard]] constexpr double core() const { return tolerance::core * radius; }

    /// How far a lasting contact may open and still last. Over a convex edge, a step's fall is no parting.
    [[nodiscard]] CAROM_HOST_DEVICE double breaking_gap(const Stage& stage) const {
        return max(max(tolerance::breaking_gap * radius, touch), stage.gravity_size * square(stage.duration));
    }

    /// The radius to sweep with, to pass `allowance` clear of a surface that is `distance` away.
    [[nodiscard]] constexpr double sweep_radius(double distance, double allowance) const {
        const double room = clamp(distance, 0.0, radius);
        return max(room - allowance, min(core(), room * (1 - tolerance::slack)));
    }
};

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline CastOf<Real> cast_of(const Stage& stage, const Vec3<Real>& position,
                                                            const Vec3<Real>& move, Real radius) {
    const Real skin = stage.skin(position, radius);
    return {position, move, max(radius, skin), skin * tolerance::rounding};
}

/// A ball's straight path during some of a stage.
struct Chord {
    Cast cast;
    double time = 0, duration = 0;
    Mask mask = all_layers;
    /// Whether it was aimed to end on the colliders that carry the ball. A part of it would not end on them.
    bool aimed = false;
    bool is_part = false;  ///< Whether it is such a part, because a periodic face or the stride has cut it short.

    /// The same path, for a shorter time.
    [[nodiscard]] constexpr Chord shortened(double shorter) const {
        Chord part = *this;
        part.cast.move = cast.move * (shorter / duration);
        part.duration = shorter;
        return part;
    }
};

/// Where a chord ends: at its first touch of a collider, or else as far along as it could be swept.
struct Stop {
    double delay = 0;
    Vec3d position;
    bool hit = false;
    Vec3d normal{};
    Tag tag{};
    const KinematicBody* body = nullptr;  ///< The one that was hit, unless that is the static body.
    /// If not 0, an `aimed` chord has gone nowhere, and must be aimed again for this shorter duration.
    double retry = 0;
};

[[nodiscard]] constexpr auto in_layers(const Stage& stage, Mask mask) {
    return
        [surfaces = stage.surfaces.data(), mask](ColliderId collider) { return (surfaces[collider].mask & mask) != 0; };
}

/// Calls `visit(body)` for each kinematic body that a cast comes near during the stage. It starts at `time`.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_kinematic_bodies(const Stage& stage, const Cast& cast, double time,
                                                     const Visit& visit) {
    if (stage.kinematic_bodies.empty()) return;
    const Bounds bounds = cast.bounds();
    const auto offer = [&](const KinematicBody& body) {
        if (body.bounds.overlaps(bounds) && stage.acts_at(body, cast.from, time)) visit(body);
    };
    if (stage.body_bvh.empty()) {
        for (const KinematicBody& body : stage.kinematic_bodies) offer(body);
    } else {
        for_candidates(stage.body_bvh, cast,
                       [&](std::uint32_t item, float) { offer(stage.kinematic_bodies[stage.body_order[item]]); });
    }
}

/// Cuts a chord at a kinematic body's knots, and calls `visit(from, to, delay, duration, segment)` with each segment's
/// ends in its frame, until that returns true. `end` is the chord's own end, to the bit.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_segments(const Stage& stage, const KinematicBody& body, const Chord& chord,
                                             const Vec3d& end, double end_time, const Visit& visit) {
    std::size_t segment = stage.segment_at(body, chord.time);
    Vec3d from = stage.place(body, segment, chord.time).to_body(chord.cast.from);
    for (double delay = 0;; ++segment) {
        const bool last =
            !body.moves || segment + 1 == body.segment_count || stage.end_of_segment(body, segment) >= end_time;
        const double time = last ? end_time : stage.end_of_segment(body, segment);
        const double next = last ? chord.duration : time - chord.time;
        const Vec3d to = stage.place(body, segment, time).to_body(last ? end : chord.cast.at(next / chord.duration));
        if (visit(from, to, delay, next - delay, segment) || last) return;
        from = to;
        delay = next;
    }
}

/// Improves `stop` by a touch of a kinematic body. The position comes from the kinematic body's frame, where the sweep
/// was made: one taken from the world's chord could lie on the far side of the surface.
CAROM_DEVICE_CALL inline void sweep_kinematic_body(const Stage& stage, const KinematicBody& body, const Chord& chord,
                                                   Stop& stop) {
    const auto sweep_segment = [&](const Vec3d& from, const Vec3d& to, double start, double duration,
                                   std::size_t segment) {
        const Cast cast{from, to - from, chord.cast.radius, chord.cast.tolerance};
        const TaggedHit hit = sweep(*body.compound, cast, in_layers(stage, chord.mask));
        if (!hit.found()) return start + duration > stop.delay;
        const double delay = start + hit.fraction * duration;
        const bool wins_tie = !stop.hit || hit.tag < stop.tag || (hit.tag == stop.tag && &body < stop.body);
        if (delay < stop.delay || (delay == stop.delay && wins_tie)) {
            const KinematicState placement = stage.place(body, segment, chord.time + delay);
            const Vec3d position = delay > 0 ? placement.to_world(cast.at(hit.fraction)) : chord.cast.from;
            stop = {delay, position, true, rotate(placement.rotation, hit.normal), hit.tag, &body};
        }
        return true;
    };
    visit_segments(stage, body, chord, chord.cast.at(1), chord.time + chord.duration, sweep_segment);
}

/// The earliest of the touches that each body finds in its own frame. That of the static body is given.
[[nodiscard]] CAROM_HOST_DEVICE inline Stop earliest_touch(const Stage& stage, const Chord& chord,
                                                           const TaggedHit& static_body) {
    Stop stop = static_body.found() ? Stop{static_body.fraction * chord.duration, chord.cast.at(static_body.fraction),
                                           true, static_body.normal, static_body.tag}
                                    : Stop{chord.duration, chord.cast.at(1)};
    visit_kinematic_bodies(stage, chord.cast, chord.time, [&](const KinematicBody& body) {
        if (!body.senses) sweep_kinematic_body(stage, body, chord, stop);
    });
    return stop;
}

/// A chord is taken to be straight in the frame of each body that it is swept against. `delay` into the chord, the path
/// in this body's frame lies no further than the result from the path in the world's.
[[nodiscard]] CAROM_HOST_DEVICE inline double path_error(const Stage& stage, const KinematicBody& body,
                                                         const Chord& chord, double delay) {
    if (!body.moves || chord.duration <= 0) return 0;
    const MotionSegment& path =
        stage.motion_segments[body.motion_segments + stage.segment_at(body, chord.time + delay)];
    const double span = path.end_time - path.start_time, time = min(span, chord.duration);
    const double spin = max(sum_norm(path.start_spin), sum_norm(path.end_spin));
    const double speed = sum_norm(chord.cast.move) / chord.duration + sum_norm(path.end - path.start) / span;
    const double lever = sum_norm(chord.cast.at(delay / chord.duration) - path.start);
    const double acceleration = 2 * sum_norm(path.bulge) / square(span) + 2 * spin * speed +
                                (square(spin) + sum_norm(path.end_spin - path.start_spin) / span) * lever;
    return acceleration * square(time) / 8;
}

/// The `path_error` that cannot take a centre across a surface.
[[nodiscard]] constexpr double harmless_error(const Chord& chord) { return chord.cast.radius / 16; }

/// Whether a hit, whose position comes from one body's frame, lies beyond the surface of another body.
[[nodiscard]] CAROM_HOST_DEVICE inline bool passes_another_body(const Stage& stage, const Chord& chord,
                                                                const Stop& stop) {
    const double harmless = harmless_error(chord);
    const double own_error = stop.body != nullptr ? path_error(stage, *stop.body, chord, stop.delay) : 0;
    const Cast core{chord.cast.from, stop.position - chord.cast.from, chord.cast.radius * tolerance::core,
                    chord.cast.tolerance};
    if (own_error > harmless && sweep(*stage.static_body, core, in_layers(stage, chord.mask)).found()) return true;
    Stop other{stop.delay, stop.position};
    visit_kinematic_bodies(stage, core, chord.time, [&](const KinematicBody& body) {
        if (!body.senses && &body != stop.body && own_error + path_error(stage, body, chord, stop.delay) > harmless)
            sweep_kinematic_body(stage, body, {core, chord.time, stop.delay, chord.mask}, other);
    });
    return other.hit;
}

/// Sweeps less and less of a chord, until its stop can be trusted.
[[nodiscard]] CAROM_DEVICE_CALL inline Stop checked_stop(const Stage& stage, Chord chord, Stop stop) {
    constexpr double just_short = 63.0 / 64;
    if (chord.is_part && stop.body != nullptr && stop.body->moves && chord.time + chord.duration / 2 > chord.time)
        return {.position = chord.cast.from, .retry = chord.duration * just_short};
    while (true) {
        const double longest = tolerance::longest_chord * (max_norm(chord.cast.from) + stage.extent);
        double shorter = 0;
        if (stage.has_far_colliders && max_norm(stop.position - chord.cast.from) > longest) {
            shorter = chord.duration * longest / (2 * max_norm(chord.cast.move));
        } else if (stop.hit && chord.time + stop.delay > chord.time && passes_another_body(stage, chord, stop)) {
            // All frames agree on a chord's ends. So this one ends just short of the hit, and the next one finds that
            // hit near its start, where the paths have hardly parted.
            shorter = stop.delay * just_short;
            if (chord.aimed) return {.position = chord.cast.from, .retry = shorter};
        } else {
            return stop;
        }
        chord = chord.shortened(shorter);
        stop = earliest_touch(stage, chord, sweep(*stage.static_body, chord.cast, in_layers(stage, chord.mask)));
    }
}

/// Completes a sweep whose answer for the static body is known.
[[nodiscard]] CAROM_HOST_DEVICE inline Stop first_stop(const Stage& stage, const Chord& chord,
                                                       const TaggedHit& static_body) {
    const Stop stop = earliest_touch(stage, chord, static_body);
    const bool doubtful = stage.has_far_colliders || (stop.hit && !stage.motion_segments.empty());
    return doubtful ? checked_stop(stage, chord, stop) : stop;
}

[[nodiscard]] CAROM_HOST_DEVICE inline Stop first_stop(const Stage& stage, const Chord& chord) {
    return first_stop(stage, chord, sweep(*stage.static_body, chord.cast, in_layers(stage, chord.mask)));
}

/// Takes a `position` that lies `delay` along a chord back out of the moving bodies. The chord was swept in their
/// frames, so only its ends are sure to be on the right side of their surfaces.
[[nodiscard, gnu::noinline]] inline Vec3d clear_of_moving_bodies(const Stage& stage, const Chord& chord, double delay,
                                                                 Vec3d position) {
    visit_kinematic_bodies(stage, chord.cast, chord.time, [&](const KinematicBody& body) {
        if (body.senses || path_error(stage, body, chord, delay) <= harmless_error(chord)) return;
        const auto correct = [&](const Vec3d& from, const Vec3d& to, double start, double duration,
                                 std::size_t segment) {
            if (start + duration < delay) return false;
            const KinematicState placement = stage.place(body, segment, chord.time + delay);
            const Vec3d swept = lerp(from, to, duration > 0 ? (delay - start) / duration : 0);
            Vec3d own = placement.to_body(position);
            // It goes out along the normal, which leads through no other body that meets this one squarely. Three
            // faces make a corner.
            for (int face = 0; face <= 3; ++face) {
                const Cast cast{swept, own - swept, chord.cast.radius, chord.cast.tolerance};
                const TaggedHit hit = sweep(*body.compound, cast, in_layers(stage, chord.mask));
                if (!hit.found()) break;
                const Vec3d back = cast.at(hit.fraction) - own;
                own += face < 3 ? hit.normal * dot(back, hit.normal) : back;
                position = placement.to_world(own);
            }
            return true;
        };
        visit_segments(stage, body, chord, chord.cast.at(1), chord.time + chord.duration, correct);
    });
    return position;
}

/// Whether a cast is sure to be near no solid collider at any time of the stage. Much quicker than a search.
[[nodiscard]] inline bool is_trivially_clear(const Stage& stage, const Cast& cast) {
    const auto clears = [](const CompoundView& body, const Cast& own) {
        double room = infinity;
        for (const Tagged<Plane>& plane : body.planes) room = min(room, signed_distance(plane.shape, own.at(1)));
        return room > own.radius + own.tolerance && body.hollow_spheres.empty() && body.distance_field.is_clear(own);
    };
    const Cast wider{cast.from, cast.move, cast.radius + stage.skin(cast.at(1)), cast.tolerance};
    bool clear = clears(*stage.static_body, wider) && stage.kinematic_bodies.size() <= 4;
    for (std::size_t index = 0; clear && index < stage.kinematic_bodies.size(); ++index) {
        const KinematicBody& body = stage.kinematic_bodies[index];
        if (body.senses || !body.bounds.overlaps(wider.bounds())) continue;
        const MotionSegment& first = stage.motion_segments[body.motion_segments];
        const Vec3d centre =
            KinematicState{body.pivot, first.start, first.start_rotation, {}, {}}.to_body(cast.at(0.5));
        clear =
            clears(*body.compound, {centre, {}, wider.radius + length(cast.move) * 0.52 + body.travel, cast.tolerance});
    }
    return clear;
}

/// Where a centre passes through a sensing surface.
struct Crossing {
    double delay;
    Vec3d normal;
    Tag tag;
    const KinematicBody* body;
};

/// Calls `found(crossing)` for each passage of a centre through an image of a sensor on its way to `end`.
template <typename Found>
CAROM_HOST_DEVICE inline void visit_crossings(const Stage& stage, const Chord& chord, const Vec3d& end, double end_time,
                                              const Found& found) {
    visit_kinematic_bodies(stage, chord.cast, chord.time, [&](const KinematicBody& body) {
        if (!body.senses) return;
        const auto search = [&](const Vec3d& from, const Vec3d& to, double start, double duration,
                                std::size_t segment) {
            visit_along(*body.compound, {from, to - from, chord.cast.radius},
                        [&](const auto& primitive, const Tag& tag) {
                            // A sensor is never hollow.
                            if constexpr (!std::is_same_v<decltype(primitive), const HollowSphere&>) {
                                if (!in_layers(stage, chord.mask)(tag.collider)) return;
                                crossings(from, to, primitive, [&](const Hit& hit) {
                                    const double delay = start + hit.fraction * duration;
                                    const Quatd rotation = stage.place(body, segment, chord.time + delay).rotation;
                                    found(Crossing{delay, rotate(rotation, hit.normal), tag, &body});
                                });
                            }
                        });
            return false;
        };
        visit_segments(stage, body, chord, end, end_time, search);
    });
}

/// Whether an earlier image of the same sensor is crossed in the same place. The images of a sensor that is wider than
/// the period lie on each other.
[[nodiscard, gnu::noinline]] CAROM_HOST_DEVICE inline bool is_counted_already(const Stage& stage, const Chord& chord,
                                                                              const Vec3d& end, double end_time,
                                                                              const Crossing& crossing) {
    const auto crosses_both = [&](const Chord& path, const Vec3d& path_end, double path_end_time, double delay) {
        bool itself = false, earlier = false;
        visit_crossings(stage, path, path_end, path_end_time, [&](const Crossing& other) {
            itself |= other.body == crossing.body && other.tag == crossing.tag;
            earlier |= other.tag.collider == crossing.tag.collider &&
                       (other.body != crossing.body ? other.body < crossing.body : other.tag < crossing.tag) &&
                       abs(other.delay - delay) <= 1e-9 * path.duration && dot(other.normal, crossing.normal) > 0;
        });
        return itself && earlier;
    };
    if (crosses_both(chord, end, end_time, crossing.delay)) return true;

    // Rounding can put the chord's start or end between two images, so that a neighbouring chord crosses the other.
    const Vec3d point = chord.cast.at(chord.duration > 0 ? crossing.delay / chord.duration : 0);
    const double skin = stage.skin(point), time = chord.time + crossing.delay;
    if (min(max_norm(point - chord.cast.from), max_norm(point - end)) > skin) return false;
    const Vec3d across = crossing.normal * skin;
    return crosses_both({{point - across, across * 2.0, skin}, time, 0, chord.mask}, point + across, time, 0);
}

/// Calls `found(delay, normal, tag)` for each passage of a centre through a sensing surface on its way to `end`.
template <typename Found>
CAROM_HOST_DEVICE inline void find_crossings(const Stage& stage, const Chord& chord, const Vec3d& end, double end_time,
                                             const Found& found) {
    visit_crossings(stage, chord, end, end_time, [&](const Crossing& crossing) {
        if (stage.wraps() && is_counted_already(stage, chord, end, end_time, crossing)) return;
        found(crossing.delay, crossing.normal, crossing.tag);
    });
}

/// A few surface points, the nearest first.
struct Manifold {
    static constexpr unsigned capacity = 8;

    std::array<TaggedNearest, capacity> items;
    unsigned count = 0;

    [[nodiscard]] constexpr const TaggedNearest* begin() const { return items.data(); }
    [[nodiscard]] constexpr const TaggedNearest* end() const { return items.data() + count; }

    /// Returns false if the set was full, so that the furthest point has been lost.
    constexpr bool insert(const TaggedNearest& item) {
        const bool room = count < capacity;
        if (!room && !item.before(items[capacity - 1])) return false;
        unsigned place = room ? count++ : capacity - 1;
        for (; place > 0 && item.before(items[place - 1]); --place) items[place] = items[place - 1];
        items[place] = item;
        return room;
    }

    /// Whether a point lies on or behind the tangent plane of one in the set. It is then a seam or a neighbouring face
    /// of the same surface, and as a contact it would only be a bump. So does one whose normal is more `alike` than
    /// that.
    [[nodiscard]] constexpr bool is_internal_edge(const TaggedNearest& item, double slack, double alike) const {
        for (const TaggedNearest& nearer : *this) {
            if (dot(item.normal, nearer.normal) > alike) return true;
            const double height = nearer.distance - item.distance * dot(item.normal, nearer.normal);
            // A face at an angle is no seam, though to a point a shallow groove's other side is hardly above the plane.
            const bool tilted_face = item.curvature <= 0 && dot(item.normal, nearer.normal) < 1 - 0x1p-44;
            if (nearer.distance > 0 && height <= (tilted_face ? -slack : slack)) return true;
        }
        return false;
    }
};

/// What a search for the surfaces within `range` of a point asks for.
[[nodiscard]] CAROM_HOST_DEVICE inline Cast ball_around(const Stage& stage, const Vec3d& point, double range) {
    return {point, {}, range, tolerance::rounding * stage.skin(point)};
}

/// Calls `visit(nearest)` if a primitive of a bouncing collider reaches into a ball. The ball is in the primitive's
/// frame, which `rotation` turns into the world's.
template <typename Primitive, typename Visit>
CAROM_HOST_DEVICE inline void measure_near(const Stage& stage, const Cast& ball, const Quatd* rotation, Mask mask,
                                           const Primitive& primitive, const Tag& tag, const Visit& visit) {
    TaggedNearest found{nearest(ball.from, primitive, ball.tolerance), tag};
    const SurfaceProperties& surface = stage.surfaces[tag.collider];
    if (!(found.distance <= ball.radius) || (surface.mask & mask) == 0) return;
    if (rotation != nullptr) {
        found.normal = rotate(*rotation, found.normal);
        found.axis = rotate(*rotation, found.axis);
    }
    if (surface.response == Response::bounce) visit(found);
}

/// The same for every primitive.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_near(const Stage& stage, const Cast& ball, double time, Mask mask,
                                         const Visit& visit) {
    const auto search = [&](const CompoundView& body, const Cast& own, const Quatd* rotation) {
        visit_along(body, own, [&](const auto& primitive, const Tag& tag) {
            measure_near(stage, own, rotation, mask, primitive, tag, visit);
        });
    };
    search(*stage.static_body, ball, nullptr);
    visit_kinematic_bodies(stage, ball, time, [&](const KinematicBody& body) {
        if (body.senses) return;
        const KinematicState placement = stage.place(body, time);
        search(*body.compound, {placement.to_body(ball.from), {}, ball.radius, ball.tolerance}, &placement.rotation);
    });
}

/// The distinct surfaces among the points that `search(visit)` offers. No mesh topology is needed, so seams between
/// colliders go too.
template <typename Search>
[[nodiscard]] CAROM_HOST_DEVICE Manifold reduce_manifold(double slack, const Search& search) {
    Manifold kept;
    // In the tip of a cone, more faces touch a ball than a set holds, and the nearest may all lie on one side. Then it
    // takes fewer, from all around.
    for (const double alike : {double(infinity), 1 - 0x1p-8, 1 - 0x1p-5, 0.75}) {
        kept.count = 0;
        TaggedNearest seen{{-infinity}, {}};
        // The nearest must be judged first, and memory is fixed, so a crowd of triangles takes several rounds.
        for (bool whole = false; !whole && kept.count < Manifold::capacity;) {
            Manifold round;
            whole = true;
            search([&](const TaggedNearest& found) {
                if (seen.before(found) && !kept.is_internal_edge(found, slack, alike)) whole &= round.insert(found);
            });
            for (const TaggedNearest& found : round) {
                if (!kept.is_internal_edge(found, slack, alike)) kept.insert(found);
                seen = found;
            }
        }
        if (kept.count < Manifold::capacity || kept.items.back().distance > kept.items[0].distance + 40 * slack) break;
    }
    return kept;
}

/// The distinct surfaces within `range` of a point.
[[nodiscard]] CAROM_DEVICE_CALL inline Manifold find_manifold(const Stage& stage, const Vec3d& point, double time,
                                                              double range, double slack, Mask mask) {
    const Cast ball = ball_around(stage, point, range);
    return reduce_manifold(slack, [&](const auto& visit) { visit_near(stage, ball, time, mask, visit); });
}

/// The nearest point of the colliders that `wanted` accepts, sensors aside, if there is one `within` that distance.
template <typename Wanted>
[[nodiscard]] CAROM_DEVICE_CALL std::optional<TaggedNearest> nearest_surface(const Stage& stage, const Vec3d& point,
                                                                             double time, double within,
                                                                             const Wanted& wanted) {
    TaggedNearest best{{within}, {no_index}};
    find_nearest(*stage.static_body, point, wanted, best);
    const auto search = [&](const KinematicBody& body) {
        if (body.senses || !stage.acts_at(body, point, time)) return;
        const KinematicState placement = stage.place(body, time);
        TaggedNearest own{{best.distance}, {no_index}};
        find_nearest(*body.compound, placement.to_body(point), wanted, own);
        own.normal = rotate(placement.rotation, own.normal);
        if (own.before(best)) best = own;
    };
    if (!stage.body_bvh.empty()) {
        for_nearest(stage.body_bvh, point, best.distance,
                    [&](std::uint32_t item) { search(stage.kinematic_bodies[stage.body_order[item]]); });
    } else {
        for (const KinematicBody& body : stage.kinematic_bodies) {
            if (body.bounds.overlaps(Bounds{point, point}.grown(max(best.distance, 0.0)))) search(body);
        }
    }
    return best.tag.collider != no_index ? std::optional(best) : std::nullopt;
}

}  // namespace carom::engine

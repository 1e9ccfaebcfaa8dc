#pragma once

#include "collision/src/queries.hpp"
#include "sim/src/colliders/stage.hpp"

// Questions to all the colliders of a stage, moving ones included, in the world's frame.
namespace carom::engine {

/// A ball's straight path during some of a stage.
struct Chord {
    Cast cast;
    double time = 0, duration = 0;
    Mask mask = all_layers;
};

/// Where a chord ends: at its first touch of a collider, or else after its whole duration.
struct Stop {
    double delay = 0;
    Vec3d position;
    bool hit = false;
    Vec3d normal{};
    Tag tag{};
};

[[nodiscard]] constexpr auto in_layers(const Stage& stage, Mask mask) {
    return
        [surfaces = stage.surfaces.data(), mask](ColliderId collider) { return (surfaces[collider].mask & mask) != 0; };
}

/// Calls `visit(prop)` for each prop that a cast comes near during the stage.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_props(const Stage& stage, const Cast& cast, const Visit& visit) {
    if (stage.props.empty()) return;
    const Bounds bounds = cast.bounds();
    const auto offer = [&](const Prop& prop) {
        if (prop.bounds.overlaps(bounds)) visit(prop);
    };
    if (stage.prop_tree.empty()) {
        for (const Prop& prop : stage.props) offer(prop);
    } else {
        for_candidates(stage.prop_tree, cast,
                       [&](std::uint32_t item, float) { offer(stage.props[stage.prop_order[item]]); });
    }
}

/// Cuts a chord at a prop's knots, and calls `visit(from, to, delay, duration, piece)` with each piece's ends in its
/// frame, until that returns true. `end` is the chord's own end, to the bit.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_pieces(const Stage& stage, const Prop& prop, const Chord& chord, const Vec3d& end,
                                           double end_time, const Visit& visit) {
    std::size_t piece = stage.piece_at(prop, chord.time);
    Vec3d from = stage.place(prop, piece, chord.time).to_body(chord.cast.from);
    for (double delay = 0;; ++piece) {
        const bool last = !prop.moves || piece + 1 == prop.pieces || stage.end_of_piece(prop, piece) >= end_time;
        const double time = last ? end_time : stage.end_of_piece(prop, piece);
        const double next = last ? chord.duration : time - chord.time;
        const Vec3d to = stage.place(prop, piece, time).to_body(last ? end : chord.cast.at(next / chord.duration));
        if (visit(from, to, delay, next - delay, piece) || last) return;
        from = to;
        delay = next;
    }
}

/// Improves `stop` by a touch of a prop. The position comes from the prop's frame, where the sweep was made: one taken
/// from the world's chord could lie on the far side of the surface.
CAROM_DEVICE_CALL inline void sweep_prop(const Stage& stage, const Prop& prop, const Chord& chord, Stop& stop) {
    const auto sweep_piece = [&](const Vec3d& from, const Vec3d& to, double start, double duration, std::size_t piece) {
        const Cast cast{from, to - from, chord.cast.radius, chord.cast.tolerance};
        const TaggedHit hit = sweep(*prop.body, cast, in_layers(stage, chord.mask));
        if (!hit.found()) return start + duration > stop.delay;
        const double delay = start + hit.share * duration;
        if (delay < stop.delay || (delay == stop.delay && (!stop.hit || hit.tag < stop.tag))) {
            const Placement placement = stage.place(prop, piece, chord.time + delay);
            const Vec3d position = delay > 0 ? placement.to_world(cast.at(hit.share)) : chord.cast.from;
            stop = {delay, position, true, rotate(placement.rotation, hit.normal), hit.tag};
        }
        return true;
    };
    visit_pieces(stage, prop, chord, chord.cast.at(1), chord.time + chord.duration, sweep_piece);
}

/// Completes a sweep whose answer for the fixed body is known.
[[nodiscard]] CAROM_HOST_DEVICE inline Stop first_stop(const Stage& stage, const Chord& chord, const TaggedHit& fixed) {
    Stop stop = fixed.found()
                    ? Stop{fixed.share * chord.duration, chord.cast.at(fixed.share), true, fixed.normal, fixed.tag}
                    : Stop{chord.duration, chord.cast.at(1)};
    visit_props(stage, chord.cast, [&](const Prop& prop) {
        if (!prop.senses) sweep_prop(stage, prop, chord, stop);
    });
    return stop;
}

[[nodiscard]] CAROM_HOST_DEVICE inline Stop first_stop(const Stage& stage, const Chord& chord) {
    return first_stop(stage, chord, sweep(*stage.fixed, chord.cast, in_layers(stage, chord.mask)));
}

/// Whether a cast is sure to be near no solid collider at any time of the stage. Much quicker than a search.
[[nodiscard]] inline bool is_plainly_clear(const Stage& stage, const Cast& cast) {
    const auto clears = [](const BodyView& body, const Cast& own) {
        double room = infinity;
        for (const Tagged<Plane>& plane : body.planes) room = min(room, signed_distance(plane.shape, own.at(1)));
        return room > own.radius + own.tolerance && body.bowls.empty() && body.clearance.admits(own);
    };
    const Cast wider{cast.from, cast.move, cast.radius + stage.skin(cast.at(1)), cast.tolerance};
    bool clear = clears(*stage.fixed, wider) && stage.props.size() <= 4;
    for (std::size_t index = 0; clear && index < stage.props.size(); ++index) {
        const Prop& prop = stage.props[index];
        if (prop.senses || !prop.bounds.overlaps(wider.bounds())) continue;
        const Stretch& first = stage.stretches[prop.stretches];
        const Vec3d centre = Placement{prop.pivot, first.start, first.start_rotation, {}, {}}.to_body(cast.at(0.5));
        clear = clears(*prop.body, {centre, {}, wider.radius + length(cast.move) * 0.52 + prop.travel, cast.tolerance});
    }
    return clear;
}

/// Calls `found(delay, normal, tag)` for each passage of a centre through a sensing surface on its way to `end`.
template <typename Found>
CAROM_HOST_DEVICE inline void find_crossings(const Stage& stage, const Chord& chord, const Vec3d& end, double end_time,
                                             const Found& found) {
    visit_props(stage, chord.cast, [&](const Prop& prop) {
        if (!prop.senses) return;
        const auto search = [&](const Vec3d& from, const Vec3d& to, double start, double duration, std::size_t piece) {
            visit_along(*prop.body, {from, to - from, chord.cast.radius}, [&](const auto& primitive, const Tag& tag) {
                if constexpr (!std::is_same_v<decltype(primitive), const Bowl&>) {  // A sensor is never hollow.
                    if (!in_layers(stage, chord.mask)(tag.collider)) return;
                    crossings(from, to, primitive, [&](const Hit& hit) {
                        const double delay = start + hit.share * duration;
                        found(delay, rotate(stage.place(prop, piece, chord.time + delay).rotation, hit.normal), tag);
                    });
                }
            });
            return false;
        };
        visit_pieces(stage, prop, chord, end, end_time, search);
    });
}

/// A few surface points, the nearest first.
struct NearSet {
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
    [[nodiscard]] constexpr bool hides(const TaggedNearest& item, double slack, double alike) const {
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
    TaggedNearest found{nearest_to(ball.from, primitive, ball.tolerance), tag};
    const Surface& surface = stage.surfaces[tag.collider];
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
    const auto search = [&](const BodyView& body, const Cast& own, const Quatd* rotation) {
        visit_along(body, own, [&](const auto& primitive, const Tag& tag) {
            measure_near(stage, own, rotation, mask, primitive, tag, visit);
        });
    };
    search(*stage.fixed, ball, nullptr);
    visit_props(stage, ball, [&](const Prop& prop) {
        if (prop.senses) return;
        const Placement placement = stage.place(prop, time);
        search(*prop.body, {placement.to_body(ball.from), {}, ball.radius, ball.tolerance}, &placement.rotation);
    });
}

/// The distinct surfaces among the points that `search(visit)` offers. No mesh topology is needed, so seams between
/// colliders go too.
template <typename Search>
[[nodiscard]] CAROM_HOST_DEVICE NearSet distinct_surfaces(double slack, const Search& search) {
    NearSet kept;
    // In the tip of a cone, more faces touch a ball than a set holds, and the nearest may all lie on one side. Then it
    // takes fewer, from all around.
    for (const double alike : {double(infinity), 1 - 0x1p-8, 1 - 0x1p-5, 0.75}) {
        kept.count = 0;
        TaggedNearest seen{{-infinity}, {}};
        // The nearest must be judged first, and memory is fixed, so a crowd of triangles takes several rounds.
        for (bool whole = false; !whole && kept.count < NearSet::capacity;) {
            NearSet round;
            whole = true;
            search([&](const TaggedNearest& found) {
                if (seen.before(found) && !kept.hides(found, slack, alike)) whole &= round.insert(found);
            });
            for (const TaggedNearest& found : round) {
                if (!kept.hides(found, slack, alike)) kept.insert(found);
                seen = found;
            }
        }
        if (kept.count < NearSet::capacity || kept.items.back().distance > kept.items[0].distance + 40 * slack) break;
    }
    return kept;
}

/// The distinct surfaces within `range` of a point.
[[nodiscard]] CAROM_DEVICE_CALL inline NearSet near_surfaces(const Stage& stage, const Vec3d& point, double time,
                                                             double range, double slack, Mask mask) {
    const Cast ball = ball_around(stage, point, range);
    return distinct_surfaces(slack, [&](const auto& visit) { visit_near(stage, ball, time, mask, visit); });
}

/// The nearest point of the colliders that `wanted` accepts, sensors aside, if there is one `within` that distance.
template <typename Wanted>
[[nodiscard]] CAROM_DEVICE_CALL std::optional<TaggedNearest> nearest_surface(const Stage& stage, const Vec3d& point,
                                                                             double time, double within,
                                                                             const Wanted& wanted) {
    TaggedNearest best{{within}, {no_index}};
    find_nearest(*stage.fixed, point, wanted, best);
    const auto search = [&](const Prop& prop) {
        if (prop.senses) return;
        const Placement placement = stage.place(prop, time);
        const Tag before = best.tag;
        find_nearest(*prop.body, placement.to_body(point), wanted, best);
        if (best.tag != before) best.normal = rotate(placement.rotation, best.normal);
    };
    if (!stage.prop_tree.empty()) {
        for_nearest(stage.prop_tree, point, best.distance,
                    [&](std::uint32_t item) { search(stage.props[stage.prop_order[item]]); });
    } else {
        for (const Prop& prop : stage.props) {
            if (prop.bounds.overlaps(Bounds{point, point}.grown(max(best.distance, 0.0)))) search(prop);
        }
    }
    return best.tag.collider != no_index ? std::optional(best) : std::nullopt;
}

}  // namespace carom::engine

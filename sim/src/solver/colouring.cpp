// Greedy graph colouring of a tile's contacts, so that SIMD code can solve each group's side by side.
#include <algorithm>
#include <numeric>

#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// A body has one bit for each group that it is in, so this many are filled at a time.
constexpr unsigned most_open_groups = 64;

/// Returns the first of them.
std::uint32_t add_groups(const SolverContext& context, SolverTile& tile, std::size_t count) {
    const std::size_t first = tile.flags.size(), size = first + count;
    tile.flags.resize(size);
    tile.groups.resize(size);
    tile.may_strike.resize(size);
    tile.rolling.resize(context.has_rolling_friction ? size : 0);
    tile.arms.resize(context.stage.has_clumps ? size : 0);
    return std::uint32_t(first);
}

ContactLane take_lane(SolverTile& tile, std::uint32_t group, std::uint32_t a, std::uint32_t b) {
    GroupFlags& flags = tile.flags[group];
    const unsigned lane = flags.size++;
    flags.pairs |= LaneSet(b != tile.static_body) << lane;
    tile.groups[group].a[lane] = a;
    tile.groups[group].b[lane] = b;
    ++tile.contacts;
    return {group, lane};
}

/// Balls that overlap by the dozen come with all their pairs in a row, and each of those would take a group.
void shuffle(BodyPairs& pairs, BodyPairs& spare) {
    std::uint64_t stride = pairs.size * std::uint64_t{618} / 1000;
    while (std::gcd(stride, std::uint64_t{pairs.size}) != 1) ++stride;
    spare.assign(pairs);
    for (std::uint32_t pair = 0; pair < pairs.size; ++pair) {
        pairs.a[pair] = spare.a[pair * stride % pairs.size];
        pairs.b[pair] = spare.b[pair * stride % pairs.size];
    }
}

/// Every contact with a joint changes the speed that the next one sees. So they share a group only as long as their
/// grains are light beside the joint. Returns how many they are. They come first in this thread's scratch memory.
std::size_t colour_joint_contacts(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile) {
    const Stage& stage = context.stage;
    double coupling = infinity;
    std::uint32_t group = 0, last_body = no_index;
    for (const auto& [body, sphere, nearest] : context.scratch().collider_contacts) {
        const SurfaceProperties& surface = stage.surfaces[nearest.tag.collider];
        if (surface.joint == no_index) break;
        const BodyState& state = bodies.states[body];
        const JointAxis axis = stage.joint_axis(surface, nearest.surface_point(state.position), 0);
        const double lever = length(axis.velocity_at(state.position)) + (axis.turns ? 2 * state.radius : 0);
        const double own = state.mass * square(lever) * stage.joints[surface.joint].inverse_mass;
        coupling += own;
        if (std::exchange(last_body, body) == body || coupling > tuning::joint_coupling ||
            tile.flags[group].size == ContactGroup::width)
            group = add_groups(context, tile, 1), coupling = own;
        tile.collider_contacts.push_back({take_lane(tile, group, offset_of(body), tile.static_body), nearest.tag});
    }
    return tile.collider_contacts.size();
}

}  // namespace

/// The contacts go in turn to just enough groups, so that all fill evenly and the last contacts still find one.
void colour_contacts(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile) {
    SolverScratch& scratch = context.scratch();
    if (tile.near.size > 16 * (tile.end - tile.first)) {
        shuffle(tile.near, scratch.near);
        if (context.stage.has_clumps) shuffle(scratch.near_spheres, scratch.near);
    }
    const std::size_t walls = scratch.collider_contacts.size(), count = walls + tile.near.size;
    const auto ends_of = [&](std::size_t index) {
        if (index >= walls) return std::pair(tile.near.a[index - walls], tile.near.b[index - walls]);
        const std::uint32_t body = offset_of(scratch.collider_contacts[index].body);
        return std::pair(body, body);
    };

    scratch.groups_used.resize(bodies.size);
    std::uint64_t* const used = scratch.groups_used.data();
    // Room for a usual tile from the start. Growing by steps would leave the heap full of holes.
    tile.groups.reset((tile.end - tile.first) / (context.stage.has_clumps ? 6 : 10));
    tile.arms.reset(context.stage.has_clumps ? tile.groups.size() : 0);
    tile.flags.clear();
    tile.may_strike.clear();
    tile.collider_contacts.clear();
    tile.contacts = 0;
    add_groups(context, tile, 0);

    for (std::size_t next = colour_joint_contacts(context, bodies, tile); next < count;) {
        const std::size_t first = next;
        auto groups =
            unsigned(std::min<std::size_t>((count - next) * 33 / 32 / ContactGroup::width + 1, most_open_groups));
        const std::uint32_t base = add_groups(context, tile, groups);
        std::uint64_t open = ~std::uint64_t{0} >> (most_open_groups - groups);
        for (unsigned turn = 0; next < count; ++next, turn = turn + 1 < groups ? turn + 1 : 0) {
            const auto [a, b] = ends_of(next);
            prefetch(&bodies.states[body_at(b)]);
            prefetch(&bodies.infos[body_at(b)]);
            std::uint64_t free = open & ~(used[body_at(a)] | used[body_at(b)]);
            if (free == 0) {
                if (groups == most_open_groups) break;
                open |= free = std::uint64_t{1} << groups++;
                add_groups(context, tile, 1);
            }
            const unsigned group = (unsigned(std::countr_zero(std::rotr(free, int(turn)))) + turn) % most_open_groups;
            used[body_at(a)] |= std::uint64_t{1} << group;
            used[body_at(b)] |= std::uint64_t{1} << group;
            const ContactLane place = take_lane(tile, base + group, a, next < walls ? tile.static_body : b);
            open &= ~(std::uint64_t{place.lane + 1 == ContactGroup::width} << group);
            if (next < walls) {
                tile.collider_contacts.push_back({place, scratch.collider_contacts[next].nearest.tag});
            } else if (ArmGroup* arms = tile.arms_of(place.group)) {
                arms->sphere_a[place.lane] = body_at(scratch.near_spheres.a[next - walls]);
                arms->sphere_b[place.lane] = body_at(scratch.near_spheres.b[next - walls]);
            }
        }
        for (std::size_t index = first; index < next; ++index)
            used[body_at(ends_of(index).first)] = used[body_at(ends_of(index).second)] = 0;
    }
}

ContactLane colour_pair(const SolverContext& context, SolverTile& tile, std::uint32_t a, std::uint32_t b) {
    const auto fits = [&](std::uint32_t group) {
        if (tile.flags[group].size == ContactGroup::width) return false;
        unsigned clashes = 0;
        for (unsigned lane = 0; lane < ContactGroup::width; ++lane) {
            for (const std::uint32_t taken : {tile.groups[group].a[lane], tile.groups[group].b[lane]})
                clashes += unsigned(taken == a) + unsigned(taken == b);
        }
        return clashes == 0;
    };
    auto group = std::uint32_t(tile.flags.size());
    const std::uint32_t oldest = group - std::min(group - tile.joint_groups(), most_open_groups);
    while (group > oldest && !fits(group - 1)) --group;
    return take_lane(tile, group > oldest ? group - 1 : add_groups(context, tile, 1), a, b);
}

}  // namespace carom::engine

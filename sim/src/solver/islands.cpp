// Finds the islands, and sorts them into batches that take the same sub-steps.
#include <algorithm>
#include <atomic>
#include <numbers>
#include <tuple>

#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// A union-find forest that many threads may change at once. A root is always the lowest index of its tree, so the
/// result does not depend on their order (Anderson and Woll, "Wait-free parallel algorithms for union-find", 1991).
class Forest {
public:
    explicit Forest(std::uint32_t* parents) : parents_(parents) {}

    [[nodiscard]] std::uint32_t root(std::uint32_t body) const {
        for (std::uint32_t above = parent(body); above != body; above = parent(body)) {
            const std::uint32_t next = parent(above);
            if (next != above) std::atomic_ref(parents_[body]).store(next, std::memory_order_relaxed);
            body = next;
        }
        return body;
    }

    [[nodiscard]] bool is_root(std::uint32_t body) const { return parent(body) == body; }

    /// Hangs each pair's later body under a lower ancestor of the earlier one, if there is one. A link that this
    /// replaces is lost, so all pairs must be joined afterward. Most are then found to be joined already, with no lock.
    void hook(const BodyPairs& pairs) const {
        for (std::uint32_t pair = 0; pair < pairs.size; ++pair) {
            const std::uint32_t a = body_at(pairs.a[pair]), b = body_at(pairs.b[pair]);
            std::atomic_ref(parents_[b]).store(std::min(parent(parent(a)), parent(b)), std::memory_order_relaxed);
        }
    }

    void join(const BodyPairs& pairs) const {
        for (std::uint32_t pair = 0; pair < pairs.size; ++pair) {
            const std::uint32_t a = body_at(pairs.a[pair]), b = body_at(pairs.b[pair]);
            if (parent(parent(a)) != parent(parent(b))) join(a, b);
        }
    }

    void join(std::uint32_t a, std::uint32_t b) const {
        while ((a = root(a)) != (b = root(b))) {
            if (b < a) std::swap(a, b);
            std::uint32_t expected = b;
            if (std::atomic_ref(parents_[b]).compare_exchange_strong(expected, a, std::memory_order_relaxed)) break;
        }
    }

    /// Points a body at its root, and returns that. No join may be under way.
    [[nodiscard]] std::uint32_t flatten(std::uint32_t body) const {
        std::uint32_t top = body;
        while (parent(top) != top) top = parent(top);
        std::atomic_ref(parents_[body]).store(top, std::memory_order_relaxed);
        return top;
    }

private:
    [[nodiscard]] std::uint32_t parent(std::uint32_t body) const {
        return std::atomic_ref(parents_[body]).load(std::memory_order_relaxed);
    }

    std::uint32_t* parents_;
};

void raise_to(float& shared, float value) {
    const std::atomic_ref current(shared);
    for (float seen = current; seen < value && !current.compare_exchange_weak(seen, value);) continue;
}

void add_to_island(Island& island, const Island& part) {
    std::atomic_ref(island.size).fetch_add(part.size, std::memory_order_relaxed);
    for (unsigned which = 0; which < Island::count; ++which) raise_to(island.greatest[which], part.greatest[which]);
}

void measure_islands(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile) {
    const Forest forest(bodies.island_of.data());
    const Vec3d down = context.stage.gravity / (context.stage.gravity_size + 1e-300);
    Island part;
    std::uint32_t root = forest.flatten(tile.first);
    for (std::uint32_t body = tile.first; body < tile.end; ++body) {
        const std::uint32_t own = forest.flatten(body);
        if (own != root) add_to_island(bodies.islands[std::exchange(root, own)], std::exchange(part, {}));
        ++part.size;
        const BodyState &state = bodies.states[body], &first = bodies.states[own];
        const auto depth = float(dot(state.position - first.position, down)), mass = float(state.mass / first.mass);
        const std::uint32_t slot = bodies.infos[body].slot;
        const double size = context.particles.is_clump(slot) ? context.particles.size_at(slot) : state.radius;
        const std::array values{
            context.particles.island[slot].sub_step_rate, -depth, depth, size > 0 ? 1 / float(size) : 0, mass, 1 / mass,
            mass * float(length_squared(state.velocity))};
        for (unsigned which = 0; which < Island::count; ++which)
            part.greatest[which] = max(part.greatest[which], values[which]);
    }
    add_to_island(bodies.islands[root], part);
}

/// Makes one island of each joint and all the bodies near it.
void join_joints(const SolverContext& context, SolverBodies& bodies, std::span<const SolverTile> tiles) {
    std::vector<std::vector<NearJoint>> lists(tiles.size());
    context.workers.for_each(tiles.size(),
                             [&](std::size_t tile) { lists[tile] = find_near_joints(context, bodies, tiles[tile]); });
    const Forest forest(bodies.island_of.data());
    std::vector<NearJoint> all;
    for (const std::vector<NearJoint>& list : lists) all.insert(all.end(), list.begin(), list.end());
    for (const NearJoint& near : all) {
        std::uint32_t& rank = bodies.joints[near.joint].rank;
        if (rank == no_index) rank = bodies.infos[near.body].rank;
        forest.join(near.body, bodies.body_at_rank[rank]);
    }
    // A hinge is lightest for the body that is furthest from its axis.
    std::vector<NearJoint> lightest(bodies.joints.size(), {0, no_index, infinity, 0});
    for (const NearJoint& near : all) {
        if (near.mass < lightest[near.joint].mass) lightest[near.joint] = near;
    }
    for (const NearJoint& near : lightest) {
        if (near.body == no_index) continue;
        const std::uint32_t root = forest.root(near.body);
        const auto mass = float(clamp(near.mass / bodies.states[root].mass, 1e-15, 1e15));
        Island part;
        part.greatest[Island::mass] = mass, part.greatest[Island::per_mass] = 1 / mass;
        part.greatest[Island::energy] = mass * float(square(near.speed));
        add_to_island(bodies.islands[root], part);
    }
}

/// It goes by octaves, and does not fall while a load holds the sub-steps short.
float sound_speed_of(const Island& island, double gravity) {
    const auto& most = island.greatest;
    const double height = most[Island::height] + most[Island::depth];
    const double needed = most[Island::per_mass] * (tuning::sound_per_speed * most[Island::energy] +
                                                    tuning::sound_per_height * most[Island::mass] * gravity * height);
    double speed = tolerance::least_sound_speed;
    while (speed < tolerance::most_sound_speed &&
           (square(speed) < needed || 1.5 * speed * most[Island::per_radius] < most[Island::sub_step_rate]))
        speed *= 2;
    return float(speed);
}

/// A short step takes fewer sub-steps, and not shorter ones, or a large island would be stiffer in it.
double least_sub_steps_of(const Island& island, const Stage& stage) {
    if (island.size <= tuning::small_island) return tuning::usual_sub_steps;
    const auto& most = island.greatest;
    const double radius = 1.0 / most[Island::per_radius], speed = sqrt(most[Island::energy] * most[Island::per_mass]);
    const double usual = min(tuning::usual_step, longest_stage(stage.gravity_size, radius, speed));
    return tuning::usual_sub_steps * min(stage.dt / usual, 1.0);
}

unsigned sub_steps_of(const Island& island, const Stage& stage) {
    const double needed =
        0.99 * max(least_sub_steps_of(island, stage), island.greatest[Island::sub_step_rate] * stage.duration);
    // Steps of a quarter octave keep the batches few.
    double count = min(std::ceil(needed), double(tuning::usual_sub_steps));
    while (std::round(count) < needed && count < tuning::most_sub_steps) count *= sqrt(std::numbers::sqrt2);
    return std::min(unsigned(std::round(count)), tuning::most_sub_steps);
}

/// Islands with the same key are solved together.
struct BatchKey {
    bool is_small, is_shallow;
    unsigned sub_steps;
    float sound_speed;

    BatchKey(const Island& island, const Stage& stage)
        : is_small(island.size <= tuning::small_island),
          is_shallow(!is_small && island.period() <= tuning::shallow_period),
          sub_steps(sub_steps_of(island, stage)),
          sound_speed(sound_speed_of(island, stage.gravity_size)) {}

    void apply_to(SolverTile& tile) const {
        tile.is_small = is_small, tile.is_shallow = is_shallow;
        tile.sub_steps = sub_steps, tile.sound_speed = sound_speed;
    }

    auto operator<=>(const BatchKey&) const = default;
};

struct Move {
    BatchKey key;
    std::uint32_t island;  ///< Only for a small one, whose bodies must share a tile.
    ParticleId id;         ///< Likewise. See `sort_pairs`.
    std::uint32_t body;

    auto operator<=>(const Move&) const = default;
};

/// Lists the bodies that are not of the `main` batch, and drops their pairs.
void list_moves(const SolverContext& context, const SolverBodies& bodies, std::optional<BatchKey> main,
                SolverTile& tile, std::vector<Move>& moves) {
    std::array<bool, SolverTile::size> leaves{};
    std::uint32_t staying = no_index;
    for (std::uint32_t body = tile.first; body < tile.end; ++body) {
        const std::uint32_t island = bodies.island_of[body];
        if (island == staying) continue;
        const BatchKey key(bodies.islands[island], context.stage);
        leaves[body - tile.first] = key != main;
        if (key == main) {
            staying = island;
        } else {
            moves.push_back(key.is_small ? Move{key, island, bodies.infos[body].id, body} : Move{key, 0, 0, body});
        }
    }
    for (BodyPairs* pairs : {&tile.near, &tile.watched}) {
        if (moves.empty()) return;
        std::uint32_t kept = 0;
        for (std::uint32_t pair = 0; pair < pairs->size; ++pair) {
            pairs->a[kept] = pairs->a[pair], pairs->b[kept] = pairs->b[pair];
            kept += unsigned(!leaves[body_at(pairs->a[pair]) - tile.first]);
        }
        pairs->size = kept;
    }
}

/// A small island is solved in the order of its ids, since that of the grid changes with distant particles.
void sort_pairs(BodyPairs& pairs) {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> sorted(pairs.size);
    for (std::uint32_t pair = 0; pair < pairs.size; ++pair) sorted[pair] = std::minmax(pairs.a[pair], pairs.b[pair]);
    std::ranges::sort(sorted);
    for (std::uint32_t pair = 0; pair < pairs.size; ++pair) std::tie(pairs.a[pair], pairs.b[pair]) = sorted[pair];
}

void move_body(SolverBodies& bodies, std::uint32_t from, std::uint32_t to) {
    bodies.states[to] = bodies.states[from];
    bodies.infos[to] = std::exchange(bodies.infos[from], {});
    bodies.flags[to] = {};
    bodies.outcomes[to] = {};
    bodies.moving[to] = bodies.moving[from];
    bodies.island_of[to] = bodies.island_of[from];
    bodies.body_at_rank[bodies.infos[to].rank] = to;
}

}  // namespace

void find_islands(const SolverContext& context, SolverBodies& bodies, SolverTiles& tiles) {
    const Workers& workers = context.workers;
    tiles.clear();
    for (std::uint32_t first = 0; first < bodies.none; first += SolverTile::size)
        tiles.add(first, std::min(first + SolverTile::size, bodies.none), std::uint32_t(tiles.size()));
    const Forest forest(bodies.island_of.data());
    workers.for_each(tiles.size(), [&](std::size_t tile) {
        bodies.find_pairs(context, tiles[tile]);
        forest.hook(context.stage.has_clumps ? tiles[tile].watched : tiles[tile].near);
    });
    workers.for_each(tiles.size(), [&](std::size_t tile) {
        forest.join(tiles[tile].near);
        forest.join(tiles[tile].watched);
        // Only these can be roots in the end.
        for (std::uint32_t body = tiles[tile].first; body < tiles[tile].end; ++body) {
            if (forest.is_root(body)) bodies.islands[body] = {};
        }
    });
    if (!bodies.joints.empty()) join_joints(context, bodies, tiles.all());
    workers.for_each(tiles.size(), [&](std::size_t tile) { measure_islands(context, bodies, tiles[tile]); });

    // The batch of the largest island stays in its place, which spares a pile any copying. Any sample will find that.
    Island largest;
    for (const SolverTile& tile : tiles.all()) {
        const Island& island = bodies.islands[bodies.island_of[(tile.first + tile.end) / 2]];
        if (island.size > largest.size) largest = island;
    }
    const BatchKey main(largest, context.stage);
    std::vector<std::vector<Move>> lists(tiles.size());
    workers.for_each(tiles.size(), [&](std::size_t tile) {
        main.apply_to(tiles[tile]);
        list_moves(context, bodies, main.is_small ? std::nullopt : std::optional(main), tiles[tile], lists[tile]);
    });
    std::vector<Move> moves;
    for (const std::vector<Move>& list : lists) moves.insert(moves.end(), list.begin(), list.end());
    std::ranges::sort(moves);
    if (main.is_small) tiles.clear();

    const std::size_t first_new = tiles.size();
    for (std::size_t index = 0; index < moves.size(); ++index, ++bodies.size) {
        const auto& [key, island, id, body] = moves[index];
        const bool same_batch = index > 0 && key == moves[index - 1].key;
        const std::uint32_t held = same_batch ? bodies.size - tiles.all().back().first : 0;
        const bool full = key.is_small ? same_batch && island != moves[index - 1].island &&
                                             held + bodies.islands[island].size > tuning::small_tile
                                       : held == SolverTile::size;
        if (!same_batch || full) {
            const std::uint32_t number = same_batch && !key.is_small ? tiles.all().back().index + 1 : 0;
            key.apply_to(tiles.add(bodies.size, bodies.size, number));
        }
        ++tiles.all().back().end;
    }
    bodies.moving_count = bodies.size;
    workers.for_ranges(moves.size(), 1024, [&](std::size_t first, std::size_t end) {
        for (std::size_t index = first; index < end; ++index)
            move_body(bodies, moves[index].body, bodies.none + 1 + std::uint32_t(index));
    });
    workers.for_each(tiles.size() - first_new, [&](std::size_t index) {
        SolverTile& tile = tiles[first_new + index];
        bodies.find_pairs(context, tile);
        if (tile.is_small) sort_pairs(tile.near), sort_pairs(tile.watched);
    });
}

}  // namespace carom::engine

#include "sim/src/solver/bodies.hpp"

#include <atomic>
#include <numeric>

#include "sim/src/solver/pairs.hpp"

namespace carom::engine {
namespace {

constexpr std::uint32_t ranks_at_once = 512;

/// Decides whether a particle that had no load joins an island. It does if it touches another slowly or overlaps it.
/// It also does if it is near an island's particle, which would not pass a blow on until the stage had ended.
class JoinTest {
public:
    JoinTest() = default;
    explicit JoinTest(std::uint32_t slot) : slot_(slot) {}

    [[nodiscard]] bool joins() const { return joins_; }

    void consider(const Stage& stage, const ParticlesView& particles, std::uint32_t other) {
        if (joins_ || other == slot_ || (particles.mask[slot_] & particles.mask[other]) == 0) return;
        const unsigned flags = particles.status[slot_] | particles.status[other];
        if (particles.status[slot_] == status::asleep) {
            joins_ = (flags & status::in_contact) != 0;
            return;
        }
        const Vec3d velocity = particles.velocity_at(slot_) - particles.velocity_at(other);
        const double size = pair_size(particles.size_at(slot_), particles.size_at(other));
        // A bullet is left to continuous collision detection, since it would tunnel through the solver's sub-steps.
        const bool is_bullet = length(velocity) * stage.duration > 2 * tolerance::shear * size;
        const bool touches = (particles.status[slot_] & (status::touching | status::placed)) == status::touching;
        joins_ = (flags & status::in_island) != 0 && (touches || !is_bullet);
        if (joins_ || (flags & status::in_contact) == 0) return;

        const Vec3d offset = stage.nearest_image(particles.position_at(slot_) - particles.position_at(other));
        const double distance = length(offset);
        const double gap = (distance - particles.radius[slot_] - particles.radius[other]) / size;
        const Vec3d normal = offset / distance;
        const ContactLaw& law = stage.law(particles.material[slot_], particles.material[other]);
        const double slow = max(resting_speed(stage, size, law.restitution), 2 * hop_speed(stage));
        joins_ = gap < -tolerance::slop || (gap <= tolerance::pair_breaking_gap && abs(dot(velocity, normal)) <= slow);
    }

private:
    std::uint32_t slot_ = 0;
    bool joins_ = false;
};

/// Sets `marks` to 1 for the ranks that may join. If few particles are in contact, only they and their neighbours may.
void mark_candidates(const SolverContext& context, const Grid& grid, std::uint32_t* marks) {
    const ParticlesView& particles = context.particles;
    const bool collide = context.stage.particles_collide,
               few = collide && context.statistics.in_contact < particles.size / 2;
    context.workers.for_ranges(particles.size, 1 << 14, [&](std::size_t first, std::size_t end) {
        std::fill(marks + first, marks + end, few || !collide ? 0 : 1);
    });
    context.workers.for_ranges(few ? particles.size : 0, ranks_at_once, [&](std::size_t first, std::size_t end) {
        std::vector<GridQuery>& queries = context.scratch().queries;
        queries.clear();
        for (auto slot = std::uint32_t(first); slot < end; ++slot) {
            if ((particles.status[slot] & status::in_contact) != 0)
                queries.push_back({grid.sphere(grid.rank_of(slot))});
        }
        grid.scan(queries, grid.limits(), [&](std::uint32_t /*query*/, std::uint32_t rank) {
            std::atomic_ref(marks[rank]).store(1, std::memory_order_relaxed);
        });
    });
}

/// Clears the marks of the candidates, from rank `first` to `end`, that do not join.
void test_candidates(const SolverContext& context, const Grid& grid, std::uint32_t* marks, std::size_t first,
                     std::size_t end) {
    const ParticlesView& particles = context.particles;
    std::vector<GridQuery>& queries = context.scratch().queries;
    std::array<JoinTest, ranks_at_once> tests;
    std::array<std::uint32_t, ranks_at_once> ranks;
    queries.clear();
    for (auto rank = std::uint32_t(first); rank < end; ++rank) {
        const std::uint32_t slot = grid.items()[rank];
        if (particles.needs_solver(slot) && (particles.status[slot] & status::pending) == 0) {
            marks[rank] = 1;
            continue;
        }
        if (marks[rank] == 0) continue;
        tests[queries.size()] = JoinTest(slot);
        ranks[queries.size()] = rank;
        queries.push_back({grid.sphere(rank), particles.radius[slot] == 0});
    }
    grid.scan(queries, grid.limits(), [&](std::uint32_t query, std::uint32_t rank) {
        tests[query].consider(context.stage, particles, grid.items()[rank]);
    });
    for (std::size_t query = 0; query < queries.size(); ++query) marks[ranks[query]] = tests[query].joins() ? 1 : 0;
}

void load_body(SolverBodies& bodies, const ParticlesView& particles, std::uint32_t rank, const SearchMargins& margins) {
    const std::uint32_t slot = bodies.grid.items()[rank], body = bodies.body_at_rank[rank];
    const BodyState& state = bodies.states[body] = {particles.position_at(slot), particles.radius[slot],
                                                    particles.velocity_at(slot), particles.mass[slot]};
    // Field by field, since a copy of the whole would wait for the stores that make it up.
    BodyInfo& info = bodies.infos[body];
    info.slot = slot, info.rank = rank, info.id = particles.id[slot], info.mask = particles.mask[slot];
    info.contacts = particles.contacts[slot], info.material = particles.material[slot];
    bodies.flags[body] = {};
    bodies.outcomes[body] = {};
    bodies.island_of[body] = body;
    const GridSphere start = bodies.grid.near_origin({state.position, state.radius + margins.near(state.radius)});
    bodies.moving[body] = {.velocity = cast<float>(state.velocity),
                           .response = float(spin_response_of(state.radius)),
                           .rim = cast<float>(particles.spin_at(slot) * state.radius),
                           .shift = {},
                           .ahead = start.centre,
                           .reach = start.radius};
}

}  // namespace

bool SolverBodies::select(const SolverContext& context) {
    const Stage& stage = context.stage;
    const ParticlesView& particles = context.particles;
    const SearchMargins margins = context.statistics.search_margins(stage);
    const auto sphere_of = [&](std::size_t slot) {
        return margins.sphere(stage, particles.position_at(slot), particles.velocity_at(slot), particles.radius[slot]);
    };
    grid.build({particles.id, particles.size}, sphere_of, {stage.periodic}, context.workers);

    // Until the bodies are numbered, `body_at_rank` holds a mark of 1 or 0.
    body_at_rank.reset(particles.size);
    mark_candidates(context, grid, body_at_rank.data());
    std::vector<std::uint32_t> starts(particles.size / ranks_at_once + 2);
    context.workers.for_ranges(particles.size, ranks_at_once, [&](std::size_t first, std::size_t end) {
        test_candidates(context, grid, body_at_rank.data(), first, end);
        starts[first / ranks_at_once + 1] = std::reduce(&body_at_rank[first], &body_at_rank[end]);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    none = starts.back();
    size = none + 1;
    // There is room for every body to move to another batch. Memory that is not touched costs nothing.
    std::size_t sphere_count = size;
    for (std::size_t rank = 0; rank < particles.size && stage.has_clumps; ++rank)
        sphere_count += std::size_t{body_at_rank[rank]} * particles.sphere_count(grid.items()[rank]);
    const std::size_t most = 2 * std::size_t{size}, with_colliders = most + sphere_count * (Manifold::capacity + 1);
    joints.assign(stage.joints.size(), {});
    states.reset(most);
    infos.reset(most);
    flags.reset(most);
    outcomes.reset(most);
    island_of.reset(most);
    islands.reset(size);
    moving.reset(with_colliders);
    histories.reset(with_colliders);
    infos[none] = {};  // Its empty mask pairs it with none.

    std::atomic<bool> all_awake = true;
    context.workers.for_ranges(particles.size, ranks_at_once, [&](std::size_t first, std::size_t end) {
        std::uint32_t next = starts[first / ranks_at_once];
        for (auto rank = std::uint32_t(first); rank < end; ++rank) {
            const bool taken = body_at_rank[rank] != 0;
            body_at_rank[rank] = taken ? next++ : none;
            if (!taken) continue;
            load_body(*this, particles, rank, margins);
            const std::uint32_t slot = grid.items()[rank];
            if (particles.status[slot] != status::asleep) continue;
            particles.status[slot] = status::supported;
            if (particles.island[slot].sleeping_island != no_index) all_awake = false;
        }
    });
    return all_awake;
}

void SolverBodies::find_pairs(const SolverContext& context, SolverTile& tile) const {
    SolverScratch& scratch = context.scratch();
    scratch.queries.resize(tile.end - tile.first);
    for (std::uint32_t body = tile.first; GridQuery & query : scratch.queries) {
        const std::uint32_t rank = infos[body].rank;
        query = {grid.sphere(rank), states[body++].radius == 0, rank + 1};
    }

    BodyPairs& pairs = scratch.candidates;
    pairs.size = 0;
    scratch.tiles_touched.resize(size / SolverTile::size + 1);
    const std::uint32_t first = tile.first;
    std::uint32_t last = first;
    if (!context.stage.particles_collide) scratch.queries.clear();
    grid.scan_in_batches(scratch.queries, grid.limits(), [&](const Overlaps& found) {
        pairs.make_room(found.count);
        std::uint32_t count = pairs.size, latest = last;
        for (unsigned index = 0; index < found.count; ++index) {
            const std::uint32_t a = first + found.queries[index], b = body_at_rank[found.ranks[index]];
            if ((infos[a].mask & infos[b].mask) == 0) continue;
            pairs.a[count] = offset_of(a);
            pairs.b[count++] = offset_of(b);
            scratch.tiles_touched[(b - first) / SolverTile::size] = 1;
            latest = std::max(latest, b);
        }
        pairs.size = count, last = latest;
    });

    tile.touched.clear();
    scratch.tiles_touched[0] = 1;
    for (std::uint32_t ahead = 0; ahead <= (last - first) / SolverTile::size; ++ahead) {
        if (std::exchange(scratch.tiles_touched[ahead], 0) != 0) tile.touched.push_back(tile.index + ahead);
    }
    tile.near.size = 0;
    if (!context.stage.has_clumps) tile.near.assign(take_near(context, pairs, context.stage.duration));
    tile.watched.assign(pairs);
}

const BodyPairs& SolverBodies::take_near(const SolverContext& context, BodyPairs& pairs, double time) const {
    BodyPairs& near = context.scratch().near;
    near.size = 0;
    near.make_room(pairs.size);
    pairs.make_room(0);
    with_simd([&](auto simd) {
        take_near_pairs<simd()>(context.stage.has_clumps ? spheres.moving.data() : moving.data(), grid.world_period(),
                                float(time), pairs, near);
    });
    return near;
}

}  // namespace carom::engine

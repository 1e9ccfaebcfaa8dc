// Which particles the solver takes, and which pairs of them.
#include <atomic>
#include <numeric>

#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {
namespace {

constexpr std::uint32_t ranks_at_once = 512;

/// Whether a particle that carried no load joins the bed: it touches another slowly or overlaps it, or it is near a
/// bedded one and another or a collider. Bedded ones keep their chords in flight, and could crush it.
class Applicant {
public:
    Applicant() = default;
    explicit Applicant(std::uint32_t slot) : slot_(slot) {}

    [[nodiscard]] bool joins() const { return joins_; }

    void meet(const Stage& stage, const ParticlesView& particles, std::uint32_t other) {
        if (joins_ || other == slot_ || (particles.mask[slot_] & particles.mask[other]) == 0) return;
        const unsigned flags = particles.status[slot_] | particles.status[other];
        const Vec3d velocity = particles.velocity_at(slot_) - particles.velocity_at(other);
        const double size = pair_size(particles.radius[slot_], particles.radius[other]);
        // A bullet is left to its flight, since it would pass through the solver's sub-steps.
        near_bed_ |= (flags & status::bedded) != 0 && length(velocity) * stage.duration <= tolerance::shear * size;
        ++neighbours_;
        joins_ = near_bed_ && (neighbours_ > 1 || (particles.status[slot_] & status::held) != 0);
        if (joins_ || (flags & (status::bedded | status::joining)) == 0) return;

        const Vec3d offset = stage.nearest_image(particles.position_at(slot_) - particles.position_at(other));
        const double distance = length(offset);
        const double gap = (distance - particles.radius[slot_] - particles.radius[other]) / size;
        const Vec3d normal = offset / distance;
        const ContactLaw& law = stage.law(particles.material[slot_], particles.material[other]);
        joins_ = gap < -tolerance::slop || (gap <= tolerance::pair_linger &&
                                            abs(dot(velocity, normal)) <= resting_speed(stage, law, normal, true));
    }

private:
    std::uint32_t slot_ = 0, neighbours_ = 0;
    bool near_bed_ = false, joins_ = false;
};

}  // namespace

/// Marks the ranks that may join. Where few particles lean, that is only those and their neighbours.
void Bed::mark_candidates(const Context& context, const Census& census) {
    const ParticlesView& particles = context.particles;
    const bool few = census.leaning < particles.size / 2;
    context.workers.for_ranges(particles.size, 1 << 14, [&](std::size_t first, std::size_t end) {
        std::fill(&body_at_rank_[first], &body_at_rank_[end], few ? 0 : 1);
    });
    context.workers.for_ranges(few ? particles.size : 0, ranks_at_once, [&](std::size_t first, std::size_t end) {
        std::vector<GridQuery>& queries = scratch_[context.workers.current()].queries;
        const auto mark = [&](std::uint32_t /*query*/, std::uint32_t rank) {
            std::atomic_ref(body_at_rank_[rank]).store(1, std::memory_order_relaxed);
        };
        queries.clear();
        for (auto slot = std::uint32_t(first); slot < end; ++slot) {
            if ((particles.status[slot] & (status::bedded | status::joining)) != 0)
                queries.push_back({grid_.orb(grid_.rank_of(slot))});
        }
        grid_.scan(queries, grid_.limits(), mark);
    });
}

/// Takes the marks from those of some ranks that do not join.
void Bed::find_joiners(const Context& context, std::uint32_t first, std::uint32_t end) {
    const ParticlesView& particles = context.particles;
    std::vector<GridQuery>& queries = scratch_[context.workers.current()].queries;
    std::array<Applicant, ranks_at_once> applicants;
    std::array<std::uint32_t, ranks_at_once> ranks;
    queries.clear();
    for (std::uint32_t rank = first; rank < end; ++rank) {
        const std::uint32_t slot = grid_.items()[rank];
        if (body_at_rank_[rank] == 0 || (particles.status[slot] & status::bedded) != 0) continue;
        applicants[queries.size()] = Applicant(slot);
        ranks[queries.size()] = rank;
        queries.push_back({grid_.orb(rank), particles.radius[slot] == 0});
    }
    grid_.scan(queries, grid_.limits(), [&](std::uint32_t query, std::uint32_t rank) {
        applicants[query].meet(context.stage, particles, grid_.items()[rank]);
    });
    for (std::size_t query = 0; query < queries.size(); ++query)
        body_at_rank_[ranks[query]] = applicants[query].joins() ? 1 : 0;
}

void Bed::load_member(const Context& context, std::uint32_t rank, const Lookout& lookout) {
    const ParticlesView& particles = context.particles;
    const std::uint32_t slot = grid_.items()[rank], body = body_at_rank_[rank];
    const Member& member = members_[body] = {particles.position_at(slot), particles.radius[slot],
                                             particles.velocity_at(slot), particles.mass[slot]};
    identities_[body] = {
        slot, rank, particles.id[slot], particles.mask[slot], particles.bonds[slot], particles.material[slot]};
    outcomes_[body] = {};

    const double margin = lookout.near(member.radius);
    const GridOrb start = grid_.near_origin({member.position, member.radius + margin});
    bodies_[body] = {.velocity = cast<float>(member.velocity),
                     .response = float(spin_response_of(member.radius)),
                     .rim = cast<float>(particles.spin_at(slot) * member.radius),
                     .shift = {},
                     .ahead = start.centre,
                     .reach = start.radius};
}

void Bed::choose_members(const Context& context, const Census& census) {
    const Stage& stage = context.stage;
    const Lookout lookout = census.lookout(stage.gravity, stage.duration, stage.dt);
    const ParticlesView& particles = context.particles;
    // Each sphere holds its particle whether that goes on or is stopped.
    const auto orb_of = [&](std::size_t slot) {
        const Vec3d half = particles.velocity_at(slot) * (stage.duration / 2);
        const double radius = particles.radius[slot];
        return Orb{particles.position_at(slot) + half, radius + lookout.far(radius) + length(half), radius == 0};
    };
    grid_.build({particles.id, particles.size}, orb_of, {stage.periodic}, context.workers);

    statuses_.reset(particles.size + group_size);
    guards_.reset(particles.size + group_size);
    for (Buffer<double>& column : chords_) column.reset(particles.size + group_size);
    body_at_rank_.reset(particles.size);
    mark_candidates(context, census);
    std::vector<std::uint32_t> starts(particles.size / ranks_at_once + 2);
    context.workers.for_ranges(particles.size, ranks_at_once, [&](std::size_t first, std::size_t end) {
        find_joiners(context, std::uint32_t(first), std::uint32_t(end));
        starts[first / ranks_at_once + 1] = std::reduce(&body_at_rank_[first], &body_at_rank_[end]);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    body_count_ = size_ = starts.back();
    members_.reset(size_);
    identities_.reset(size_ + 1);
    bodies_.reset(std::size_t{size_} * (1 + NearSet::capacity) + size_ / SolverTile::size + 1);
    histories_.reset(size_);
    outcomes_.reset(size_);
    identities_[size_] = {};  // Its empty mask pairs it with none.

    context.workers.for_ranges(particles.size, ranks_at_once, [&](std::size_t first, std::size_t end) {
        std::fill(&statuses_[first], &statuses_[end], 0);

        std::uint32_t next = starts[first / ranks_at_once];
        for (auto rank = std::uint32_t(first); rank < end; ++rank) {
            const bool member = body_at_rank_[rank] != 0;
            body_at_rank_[rank] = member ? next++ : size_;
            if (member) load_member(context, rank, lookout);
        }
    });
}

/// Lists the pairs from a tile's members to later ones.
void Bed::find_pairs(const Context& context, std::size_t tile) {
    Scratch& scratch = scratch_[context.workers.current()];
    Ledger& ledger = ledgers_[tile];
    scratch.queries.resize(end_of(tile) - first_of(tile));
    for (std::uint32_t body = first_of(tile); GridQuery & query : scratch.queries) {
        const std::uint32_t rank = identities_[body].rank;
        query = {grid_.orb(rank), members_[body++].radius == 0, rank + 1};
    }

    BodyPairs& pairs = scratch.candidates;
    pairs.size = 0;
    scratch.tiles_touched.resize(tiles_.size());
    std::uint32_t last = first_of(tile);
    grid_.scan_in_batches(scratch.queries, grid_.limits(), [&](const Overlaps& found) {
        pairs.make_room(found.count);
        std::uint32_t size = pairs.size, latest = last;
        for (unsigned index = 0; index < found.count; ++index) {
            const std::uint32_t a = first_of(tile) + found.queries[index], b = body_at_rank_[found.ranks[index]];
            if ((identities_[a].mask & identities_[b].mask) == 0) continue;
            pairs.a[size] = offset_of(a);
            pairs.b[size++] = offset_of(b);
            scratch.tiles_touched[b / SolverTile::size] = 1;
            latest = std::max(latest, b);
        }
        pairs.size = size, last = latest;
    });

    tiles_[tile].touched.clear();
    scratch.tiles_touched[tile] = 1;
    for (auto other = std::uint32_t(tile); other <= last / SolverTile::size; ++other) {
        if (std::exchange(scratch.tiles_touched[other], 0) != 0) tiles_[tile].touched.push_back(other);
    }
    ledger.near.assign(take_near(context, pairs, context.stage.duration));
    ledger.watched.assign(pairs);
}

const BodyPairs& Bed::take_near(const Context& context, BodyPairs& pairs, double time) {
    BodyPairs& near = scratch_[context.workers.current()].near;
    near.size = 0;
    near.make_room(pairs.size);
    pairs.make_room(0);
    with_simd([&](auto simd) { sift_pairs<simd()>(bodies_.data(), grid_.world_period(), float(time), pairs, near); });
    return near;
}

}  // namespace carom::engine

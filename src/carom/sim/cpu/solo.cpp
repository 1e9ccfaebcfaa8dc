#include "carom/sim/cpu/solo.hpp"

#include <algorithm>
#include <utility>

#include "carom/sim/cpu/coast.hpp"
#include "carom/sim/limits.hpp"

namespace carom::engine {
namespace {

constexpr std::size_t largest_block = 2048;

/// Flies particles side by side, so that their questions to the fixed body's triangles can be asked together.
class Squadron {
public:
    Squadron(const ParticlesView& particles, Journal& journal) : particles_(particles), journal_(journal) {
        for (unsigned lane = 0; lane < Probes::capacity; ++lane) lanes_[lane] = &storage_[lane].lane;
    }

    void fly(const Stage& stage, std::span<const std::uint32_t> slots) {
        stage_ = &stage;
        for (auto next = slots.begin(); next != slots.end() || waiting_ > 0;) {
            for (; next != slots.end() && waiting_ < Probes::capacity; ++next) enlist(*next);
            if (waiting_ == 0) return;
            sweep_facets();
            const unsigned count = std::exchange(waiting_, 0);
            for (unsigned lane = 0; lane < count; ++lane) {
                if (land_lane(*lanes_[lane]) && fly_to_facets(*lanes_[lane]))
                    std::swap(lanes_[waiting_++], lanes_[lane]);
            }
        }
    }

private:
    struct Lane {
        std::uint32_t slot;
        Ball ball;
        Flight flight;
        Chord chord;
        TaggedHit hit;
    };

    /// Memory for a lane. A world of one ball should not pay to clear 64.
    union Berth {
        Berth() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
        Lane lane;
    };

    void enlist(std::uint32_t slot) {
        const Ball ball = particles_.ball_at(slot);
        Lane& lane =
            *new (lanes_[waiting_]) Lane{slot, ball, depart(*stage_, particles_, slot, ball, journal_), {}, {}};
        if (lane.flight.gait == Gait::gone) return store(particles_, slot, lane.flight);
        if (fly_to_facets(lane)) ++waiting_;
    }

    /// Flies on until a chord comes near triangles, and returns true, or until the flight is done.
    bool fly_to_facets(Lane& lane) {
        do {
            lane.chord = chord_of(*stage_, lane.ball, lane.flight);
            lane.hit = {};
            if (sweep_solids(*stage_->fixed, lane.chord.cast, in_layers(*stage_, lane.ball.mask), lane.hit))
                return true;
        } while (land_lane(lane));
        return false;
    }

    /// Returns whether the flight goes on.
    bool land_lane(Lane& lane) {
        ParticleLog<Journal> log{journal_, particles_.supports[lane.slot]};
        land(*stage_, lane.ball, lane.flight, lane.chord, first_stop(*stage_, lane.chord, lane.hit), log);
        if (lane.flight.contacts > limits::events_per_step) refuse_contacts(lane.ball.id);
        if (!lane.flight.done(*stage_)) return true;
        store(particles_, lane.slot, lane.flight);
        return false;
    }

    void sweep_facets() {
        const BodyView& body = *stage_->fixed;
        Probes probes;
        for (unsigned lane = 0; lane < waiting_; ++lane) probes.add(body.facet_tree.frame, lanes_[lane]->chord.cast);
        const auto test = [&](const Candidate& candidate) {
            Lane& lane = *lanes_[candidate.probe];
            sweep_facet(body, lane.chord.cast, candidate.item, candidate.share, in_layers(*stage_, lane.ball.mask),
                        lane.hit);
        };
        for_candidates(body.facet_tree, probes, [&](std::span<const Candidate> candidates) {
            // A probe's earliest candidate is most often its hit, which then rules out the others unseen.
            std::array<const Candidate*, Probes::capacity> earliest{};
            for (const Candidate& candidate : candidates) {
                const Candidate*& best = earliest[candidate.probe];
                if (best == nullptr || candidate.share < best->share) best = &candidate;
            }
            for (const Candidate* candidate : std::span(earliest).first(waiting_)) {
                if (candidate == nullptr) continue;
                __builtin_prefetch(&body.facets[candidate->item]);
                __builtin_prefetch(&body.facets[candidate->item].normal.z);
                __builtin_prefetch(&body.facet_tags[candidate->item]);
            }
            for (const Candidate* candidate : std::span(earliest).first(waiting_)) {
                if (candidate != nullptr) test(*candidate);
            }
            for (const Candidate& candidate : candidates) {
                if (&candidate != earliest[candidate.probe]) test(candidate);
            }
        });
    }

    const ParticlesView& particles_;
    Journal& journal_;
    const Stage* stage_ = nullptr;
    std::array<Berth, Probes::capacity> storage_;
    std::array<Lane*, Probes::capacity> lanes_;  ///< Those that wait for the triangles come first.
    unsigned waiting_ = 0;
};

}  // namespace

void fly_solo(std::span<const StageStore> steps, const Cull& cull, const ParticlesView& particles, Journals& journals,
              const Workers& workers) {
    const std::size_t groups = particles.size / (std::size_t{6} * workers.count() * group_size) + 1;
    const std::size_t block = std::clamp(groups * group_size, std::size_t{128}, largest_block);
    workers.for_ranges(particles.size, block, [&](std::size_t first, std::size_t end) {
        Journal& journal = journals.mine(workers);
        Squadron squadron(particles, journal);
        std::array<std::uint32_t, largest_block + group_size> busy;
        for (const StageStore& step : steps) {
            const Stage& stage = step.stage;
            const Watch watch(stage);
            const std::size_t count =
                with_simd([&](auto simd) { return coast<simd()>(stage, watch, particles, first, end, busy.data()); });
            squadron.fly(stage, std::span(busy).first(count));
            for (std::size_t slot = first; (cull.bounded || cull.expires) && slot < end; ++slot) {
                cull.apply(particles, slot, stage.end, journal.totals);
            }
        }
    });
}

}  // namespace carom::engine

#pragma once

#include <vector>

#include "parallel/src/pool.hpp"
#include "sim/src/solver/contact_solver.hpp"
#include "sim/src/toi/path_segment.hpp"

// Each particle's path through a window of time, which can be cut and grown again.
namespace carom::engine {

/// Every particle's path, by slot. Most meet nothing in a stage, so a first leg is only written out when it is asked
/// for.
class Paths {
public:
    /// Sets the particles on their first chords: those that the bed gave them, or else their own.
    void depart(const Stage& stage, const ParticlesView& particles, const Bed& bed, Journals& journals,
                const Workers& workers);
    /// Drops all that has happened in this window.
    void rewind();
    /// Logs what has happened in this window, and makes each path's last leg its first.
    void commit(Journals& journals, const Workers& workers);
    /// Logs that, takes the particles to the end of the stage, and stores them.
    void finish(Journals& journals, const Workers& workers);

    [[nodiscard]] const Bed& bed() const { return *bed_; }
    /// Of each path's last leg.
    [[nodiscard]] const Track* tracks() const { return tracks_.data(); }
    [[nodiscard]] bool has_legs(std::uint32_t slot) const { return lasts_[slot] != nullptr; }
    /// If the path has no leg yet, one is put in `spare`, which must last through the window.
    [[nodiscard]] Leg& last(std::uint32_t slot, Pool<Leg>& spare) {
        return has_legs(slot) ? *lasts_[slot] : imply_first(slot, spare);
    }
    /// What `last` will read.
    [[gnu::always_inline]] void prefetch(std::uint32_t slot) const {
        if (has_legs(slot)) return carom::prefetch(lasts_[slot]);
        for (int axis = 0; axis < 3; ++axis) {
            for (const auto& columns : {particles_->position, particles_->velocity, particles_->spin})
                __builtin_prefetch(columns[axis] + slot);
        }
        __builtin_prefetch(particles_->radius + slot);
        __builtin_prefetch(particles_->mass + slot);
        __builtin_prefetch(particles_->id + slot);
        __builtin_prefetch(particles_->mask + slot);
    }
    void end_with(Leg& leg) {
        lasts_[leg.ball.slot] = &leg;
        tracks_[leg.ball.slot] = leg.track();
    }

private:
    /// One thread's.
    struct alignas(128) Desk {
        Bundle bundle;
        Pool<Leg> firsts, old_firsts;
    };

    /// The first flight of a particle that no collider holds.
    [[nodiscard]] Flight plain_flight(std::uint32_t slot) const;
    [[nodiscard]] Leg& imply_first(std::uint32_t slot, Pool<Leg>& spare);
    void depart(const Watch& watch, std::uint32_t first, std::uint32_t end, Journal& journal, Desk& desk);
    void finish(std::uint32_t first, std::uint32_t end, Journal& journal);
    void report(std::uint32_t slot, Journal& journal) const;

    const Stage* stage_ = nullptr;
    const ParticlesView* particles_ = nullptr;
    const Bed* bed_ = nullptr;
    Buffer<Track> tracks_;
    Buffer<Leg*> lasts_;
    std::vector<Desk> desks_;
};

}  // namespace carom::engine

#pragma once

#include <vector>

#include "parallel/src/memory.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/measure/event_buffer.hpp"
#include "sim/src/toi/first_chords.hpp"
#include "sim/src/toi/path_segment.hpp"

// Each particle's path through a window of time, which can be cut and grown again.
namespace carom::engine {

/// Every particle's path, by slot. Most meet nothing in a stage, so a first segment is only written out when it is
/// asked for.
class Paths {
public:
    /// Sets the particles on their first chords: those that the contact solver gave them, or else their own.
    void begin_stage(const Stage& stage, const ParticlesView& particles, const SolvedMotion& solved,
                     EventBuffers& event_buffers, const Workers& workers);
    /// Drops all that has happened in this window.
    void roll_back();
    /// Logs what has happened in this window, and makes each path's last segment its first.
    void commit(EventBuffers& event_buffers, const Workers& workers);
    /// Logs that, takes the particles to the end of the stage, and stores them.
    void finish(EventBuffers& event_buffers, const Workers& workers);

    [[nodiscard]] const SolvedMotion& solved() const { return solved_; }
    /// Of each path's last segment.
    [[nodiscard]] const SweptSphere* swept_spheres() const { return swept_spheres_.data(); }
    /// Where a particle was at the start of the stage.
    [[nodiscard]] Vec3d start_of(std::uint32_t slot) const { return particles_->position_at(slot); }
    [[nodiscard]] bool has_segments(std::uint32_t slot) const { return lasts_[slot] != nullptr; }
    [[nodiscard]] bool sleeps(std::uint32_t slot) const {
        return solved_.has_sleepers && particles_->status[slot] == status::asleep;
    }

    [[nodiscard]] bool still_sleeps(std::uint32_t slot) const {
        return sleeps(slot) && (!has_segments(slot) || lasts_[slot]->implied);
    }

    /// The particles of sleeping islands that have been hit.
    [[nodiscard]] std::vector<std::uint32_t> hit_sleepers() const;

    /// If the path has no segment yet, one is put in `spare`, which must last through the window.
    [[nodiscard]] PathSegment& last(std::uint32_t slot, SegmentPool& spare) {
        return has_segments(slot) ? *lasts_[slot] : imply_first(slot, spare);
    }
    /// What `last` will read.
    [[gnu::always_inline]] void prefetch(std::uint32_t slot) const {
        if (has_segments(slot)) return carom::prefetch(lasts_[slot]);
        for (int axis = 0; axis < 3; ++axis) {
            for (const auto& columns : {particles_->position, particles_->velocity, particles_->spin})
                __builtin_prefetch(columns[axis] + slot);
        }
        __builtin_prefetch(particles_->radius + slot);
        __builtin_prefetch(particles_->mass + slot);
        __builtin_prefetch(particles_->id + slot);
        __builtin_prefetch(particles_->mask + slot);
    }
    void end_with(PathSegment& segment) {
        lasts_[segment.ball.slot] = &segment;
        swept_spheres_[segment.ball.slot] = segment.swept_sphere();
    }

private:
    /// One thread's.
    struct alignas(128) Scratch {
        QueryBatch batch;
        SegmentPool firsts;
    };

    /// The first state of a particle that no collider supports.
    [[nodiscard]] ParticleState plain_flight(std::uint32_t slot) const;
    /// Whether a clump needs no segment of its own unless its bounding sphere meets something.
    [[nodiscard]] bool has_plain_chord(std::uint32_t slot) const;
    /// Turns a clump to the end of the stage, unless its segments will.
    void finish_rotation(std::uint32_t slot) const;
    /// The first segment of a clump, without its horizon.
    [[nodiscard]] PathSegment& add_clump(std::uint32_t slot, SegmentPool& pool) const;
    void finish_rigid(const PathSegment& last, EventBuffer& buffer) const;
    [[nodiscard]] PathSegment& imply_first(std::uint32_t slot, SegmentPool& spare);
    void begin_stage(const WatchedVolumes& watch, std::uint32_t first, std::uint32_t end, EventBuffer& buffer,
                     Scratch& scratch);
    void finish(std::uint32_t first, std::uint32_t end, EventBuffer& buffer);
    void report(std::uint32_t slot, EventBuffer& buffer) const;

    const Stage* stage_ = nullptr;
    const ParticlesView* particles_ = nullptr;
    SolvedMotion solved_;
    Buffer<SweptSphere> swept_spheres_;
    Buffer<PathSegment*> lasts_;
    std::vector<Scratch> scratches_;
};

}  // namespace carom::engine

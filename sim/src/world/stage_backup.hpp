#pragma once

#include "sim/src/measure/event_buffer.hpp"
#include "sim/src/world/state.hpp"

namespace carom::engine {

/// A copy of all that a stage changes before its particles move, so that it can be given up and taken again.
class StageBackup {
public:
    /// From now on the buffers hold their loads back. The contact solver changes more, if it `has_bodies`.
    void save(WorldState& world, EventBuffers& event_buffers, bool has_bodies) {
        has_bodies_ = has_bodies;
        const ParticlesView particles = world.particles.view();
        for_columns(particles, [&](const auto* /*column*/, auto& copy) { copy.reset(particles.size); });
        world.environment.workers.for_ranges(particles.size, 4096, [&](std::size_t first, std::size_t end) {
            for_columns(particles,
                        [&](const auto* column, auto& copy) { std::copy(column + first, column + end, &copy[first]); });
        });
        logged_.clear();
        for (EventBuffer& buffer : event_buffers.all()) {
            logged_.emplace_back(buffer.totals, buffer.events.size());
            buffer.defers = true;
        }
    }

    void restore(WorldState& world, EventBuffers& event_buffers) {
        for_columns(world.particles.view(),
                    [](auto* column, const auto& copy) { std::ranges::copy(copy.all(), column); });
        if (has_bodies_) std::swap(world.contact_cache.contacts, world.contact_cache.previous);
        for (std::size_t index = 0; EventBuffer & buffer : event_buffers.all()) {
            buffer.totals = logged_[index].first;
            buffer.events.resize(logged_[index++].second);
            buffer.deferred.clear();
            buffer.defers = false;
        }
    }

    /// Keeps the stage, and adds the loads that were held back.
    static void release(EventBuffers& event_buffers, const Workers& workers) {
        workers.for_each(event_buffers.all().size(), [&](std::size_t index) {
            EventBuffer& buffer = event_buffers.all()[index];
            buffer.defers = false;
            for (const Load& load : buffer.deferred) buffer.add(load);
            buffer.deferred.clear();
        });
    }

private:
    template <typename Visit>
    void for_columns(const ParticlesView& particles, const Visit& visit) {
        visit(particles.supports, columns_.supports);
        visit(particles.status, columns_.status);
        if (!has_bodies_) return;
        for (int axis = 0; axis < 3; ++axis) {
            visit(particles.velocity[axis], columns_.velocity[axis]);
            visit(particles.spin[axis], columns_.spin[axis]);
        }
        visit(particles.contacts, columns_.contacts);
        visit(particles.island, columns_.island);
    }

    bool has_bodies_ = false;
    Columns<Buffer> columns_;
    std::vector<std::pair<Totals, std::size_t>> logged_;  ///< Each buffer's totals, and how many events it held.
};

}  // namespace carom::engine

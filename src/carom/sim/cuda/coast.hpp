#pragma once

#include "carom/sim/cuda/jobs.hpp"

namespace carom::engine::cuda {

/// A particle in registers, for as many steps as it plainly meets nothing. It moves exactly as its flights would.
class Coaster {
public:
    Coaster() = default;
    CAROM_HOST_DEVICE Coaster(const ParticlesView& particles, std::uint32_t slot)
        : position_(particles.position_at(slot)),
          velocity_(particles.velocity_at(slot)),
          radius_(particles.radius[slot]),
          status_(particles.status[slot]) {}

    /// Takes one step, unless it needs a flight.
    [[nodiscard]] CAROM_HOST_DEVICE bool advance(const FlightJob& job, std::uint32_t slot, std::uint32_t step) {
        const bool sleeps = status_ == status::asleep;
        if (status_ != 0 && !sleeps) return false;
        const Vec3d move = job.fall.chord(velocity_) * job.duration, end = position_ + move;
        const double size = sum_norm(position_) + sum_norm(move) + job.reach;
        const double reach = radius_ * (1 + 2 * tolerance::touch) + size * (4 * tolerance::skin);

        if (job.cull.bounded && !job.cull.bounds.contains(sleeps ? position_ : end)) return false;
        if (job.cull.expires && job.particles.expiry[slot] <= job.stages[step].end) return false;
        if (!job.watches.empty() && may_meet(job.watches[job.watches.size() > 1 ? step : 0], end, reach)) return false;
        if (sleeps) return true;
        if (may_touch_endless(job.fixed, end, reach) || !job.fixed.clearance.admits({position_, move, reach}))
            return false;

        position_ = end;
        velocity_ += job.fall.acceleration(velocity_) * job.duration;
        return true;
    }

    CAROM_HOST_DEVICE void store(const ParticlesView& particles, std::uint32_t slot) const {
        ParticlesView::put(particles.position, slot, position_);
        ParticlesView::put(particles.velocity, slot, velocity_);
    }

private:
    [[nodiscard]] CAROM_HOST_DEVICE bool may_meet(const Watch& watch, const Vec3d& end, double reach) const {
        const Bounds path{min(position_, end), max(position_, end)};
        bool meets = watch.has_region && !(watch.region.contains(path.low) && watch.region.contains(path.high));
        for (unsigned box = 0; box < watch.box_count; ++box) meets |= watch.boxes[box].overlaps(path.grown(reach));
        for (unsigned gate = 0; gate < watch.gate_count; ++gate) {
            const double before = signed_distance(watch.gates[gate], position_);
            const double after = signed_distance(watch.gates[gate], end);
            meets |= min(before, after) <= reach && max(before, after) >= -reach;
        }
        return meets;
    }

    /// A sweep finds a touch only if its move ends within reach of a plane or a bowl, or starts within reach of a bowl.
    [[nodiscard]] CAROM_HOST_DEVICE bool may_touch_endless(const BodyView& body, const Vec3d& end, double reach) const {
        bool touches = false;
        for (const Tagged<Plane>& plane : body.planes) touches |= signed_distance(plane.shape, end) <= reach;
        for (const auto& [bowl, tag] : body.bowls) {
            const double furthest = max(length_squared(position_ - bowl.centre), length_squared(end - bowl.centre));
            touches |= bowl.radius - sqrt(furthest) <= reach;
        }
        return touches;
    }

    Vec3d position_, velocity_;
    double radius_ = 0;
    std::uint8_t status_ = 0;
};

}  // namespace carom::engine::cuda

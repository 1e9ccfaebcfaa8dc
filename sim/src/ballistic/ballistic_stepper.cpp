#include "sim/src/ballistic/ballistic_stepper.hpp"

#include <algorithm>

#include "carom/sim/limits.hpp"

namespace carom::engine {
namespace {

constexpr std::size_t largest_block = 2048;

/// Flies the particles that could not coast: in a volley while they are free, and otherwise one by one.
class PacketStepper {
public:
    PacketStepper(const ParticlesView& particles, EventBuffer& buffer, CastPacket& packet)
        : particles_(particles), buffer_(buffer), packet_(packet) {}

    void step(const Stage& stage, const WatchedVolumes& watch, std::span<const std::uint32_t> slots) {
        stage_ = &stage;
        fall_ = stage.fall_from(0);
        packet_.count = 0;
        // A handful is quicker on its own.
        uses_packet_ = slots.size() > 4 && stage.static_body->hollow_spheres.empty();
        for (auto next = slots.begin(); next != slots.end() || packet_.count > 0;) {
            for (; next != slots.end() && packet_.count < CastPacket::capacity; ++next) admit(*next);
            if (packet_.count > 0) with_simd([&](auto simd) { advance_packet<simd()>(watch); });
        }
    }

private:
    void admit(std::uint32_t slot) {
        if (uses_packet_ && particles_.status[slot] == 0 && !stage_->wraps()) {
            const Vec3d velocity = particles_.velocity_at(slot);
            return put_in_lane(packet_.count++, slot,
                               {.position = particles_.position_at(slot),
                                .chord_velocity = fall_.chord_velocity(velocity),
                                .velocity = velocity,
                                .acceleration = {},
                                .spin = {},
                                .spin_rate = {}});
        }
        const Ball ball = particles_.ball_at(slot);
        if (!advance_scalar(slot, ball, begin_stage(*stage_, particles_, slot, ball, buffer_), packet_.count)) return;
        ++packet_.count;
    }

    /// Only a rough bounce needs the spin, which so stays with the particle.
    void put_in_lane(unsigned lane, std::uint32_t slot, const ParticleState& state) {
        CastPacket::put(packet_.position, lane, state.position);
        CastPacket::put(packet_.chord_velocity, lane, state.chord_velocity);
        CastPacket::put(packet_.velocity, lane, state.velocity);
        packet_.time[lane] = state.time;
        packet_.radius[lane] = particles_.radius[slot];
        packet_.slot[lane] = slot;
        packet_.contacts[lane] = state.contacts;
        // Coasting has not brought these into the cache, and a hit needs them.
        __builtin_prefetch(particles_.mass + slot);
        __builtin_prefetch(particles_.material + slot);
        __builtin_prefetch(particles_.mask + slot);
    }

    [[nodiscard]] FreeFall fall_at(unsigned lane) const {
        return packet_.time[lane] == 0 ? fall_ : stage_->fall_from(packet_.time[lane]);
    }

    [[nodiscard]] ParticleState flight_at(unsigned lane) const {
        return {.position = CastPacket::get(packet_.position, lane),
                .chord_velocity = CastPacket::get(packet_.chord_velocity, lane),
                .time = packet_.time[lane],
                .until = stage_->duration,
                .velocity = CastPacket::get(packet_.velocity, lane),
                .acceleration = fall_at(lane).acceleration(CastPacket::get(packet_.velocity, lane)),
                .spin = particles_.spin_at(slot_at(lane)),
                .spin_rate = {},
                .contacts = std::uint32_t(packet_.contacts[lane])};
    }

    /// Flies on until the flight is done, or until it can board a lane. Returns whether it did that.
    bool advance_scalar(std::uint32_t slot, const Ball& ball, ParticleState state, unsigned lane) {
        ParticleLog<EventBuffer> log{buffer_, particles_.supports[slot]};
        advance_to_end(*stage_, ball, state, log,
                       [&] { return uses_packet_ && is_free_flight(*stage_, state, log.supports); });
        if (state.done(*stage_)) {
            store(particles_, slot, state);
            return false;
        }
        if (state.contacts > limits::events_per_step) refuse_contacts(ball.id);
        particles_.status[slot] = 0;
        ParticlesView::put(particles_.spin, slot, state.spin);
        put_in_lane(lane, slot, state);
        return true;
    }

    template <Simd simd>
    void advance_packet(const WatchedVolumes& watch) {
        sweep_planes<simd>(*stage_, watch, packet_);
        sweep_solids();
        const std::span near = packet_.near.all();
        for (std::size_t first = 0; !stage_->static_body->triangles.empty() && first < near.size();
             first += RayPacket::capacity) {
            sweep_triangles<simd>(*stage_,
                                  near.subspan(first, std::min<std::size_t>(near.size() - first, RayPacket::capacity)),
                                  particles_.mask, packet_);
        }
        list_hits<simd>(packet_);
        look_up_laws();
        for (unsigned lane = 0; stage_->drag > 0 && lane < packet_.count; ++lane)
            packet_.gain[lane] = fall_at(lane).gain;
        resolve_packet<simd>(*stage_, packet_);
        if (stage_->drag > 0) launch_bounced();
        log_bounces();
        if (stage_->measures_load) {
            const auto gather = [&](ImpactBatch& impacts) { gather_impacts<simd>(packet_, impacts); };
            buffer_.accumulator.add_impacts(Callback<ImpactBatch&>::to(gather));
        }
        store_spins();
        store_finished();
        resolve_unusual();
        compact_packet<simd>(*stage_, packet_);
        if (packet_.count > 0 && packet_.contacts[0] > limits::events_per_step)
            refuse_contacts(particles_.id[slot_at(0)]);
    }

    [[nodiscard]] std::uint32_t slot_at(unsigned lane) const { return std::uint32_t(packet_.slot[lane]); }

    void sweep_solids() {
        if (stage_->static_body->solids.empty()) return;
        for (const std::uint32_t lane : packet_.near.all()) {
            const auto wanted = in_layers(*stage_, particles_.mask[slot_at(lane)]);
            packet_.set_hit(
                lane, carom::sweep_solids(*stage_->static_body, packet_.cast_at(lane), wanted, packet_.hit_at(lane)));
        }
    }

    void look_up_laws() {
        for (const std::uint32_t lane : packet_.hit.all()) {
            const std::uint32_t slot = slot_at(lane);
            const SurfaceProperties& surface = stage_->surfaces[ColliderId(packet_.collider[lane])];
            const ContactLaw& law = stage_->law(particles_.material[slot], surface.material);
            packet_.restitution[lane] =
                surface.plain && (surface.mask & particles_.mask[slot]) != 0 ? law.restitution : -1;
            packet_.friction[lane] = law.friction;
            packet_.mass[lane] = particles_.mass[slot];
            packet_.measures_load[lane] = double(surface.measures_load);
            if (law.friction > 0) CastPacket::put(packet_.spin, lane, particles_.spin_at(slot));
        }
    }

    /// Drag makes a chord depend on the velocity, so it cannot just take the same kick.
    void launch_bounced() {
        for (const std::uint32_t lane : packet_.bounced.all())
            CastPacket::put(packet_.chord_velocity, lane,
                            fall_at(lane).chord_velocity(CastPacket::get(packet_.velocity, lane)));
    }

    void log_bounces() {
        if (!buffer_.keeps) {
            buffer_.totals.events[std::size_t(EventKind::impact)] += packet_.bounced.count;
            return;
        }
        for (const std::uint32_t lane : packet_.bounced.all()) {
            const TaggedHit hit = packet_.hit_at(lane);
            buffer_.add(collider_event(*stage_, EventKind::impact, {.id = particles_.id[slot_at(lane)]},
                                       packet_.time[lane], hit.tag, CastPacket::get(packet_.point, lane), hit.normal,
                                       packet_.approach[lane], packet_.impulse[lane]));
        }
    }

    void store_spins() {
        for (const std::uint32_t lane : packet_.bounced.all()) {
            if (packet_.friction[lane] > 0)
                ParticlesView::put(particles_.spin, slot_at(lane), CastPacket::get(packet_.spin, lane));
        }
    }

    void store_finished() {
        for (const std::uint32_t lane : packet_.finished.all()) {
            const std::uint32_t slot = slot_at(lane);
            ParticlesView::put(particles_.position, slot, CastPacket::get(packet_.position, lane));
            ParticlesView::put(particles_.velocity, slot, CastPacket::get(packet_.velocity, lane));
        }
    }

    void resolve_unusual() {
        for (const std::uint32_t lane : packet_.unusual.all()) {
            const std::uint32_t slot = slot_at(lane);
            const Ball ball = particles_.ball_at(slot);
            ParticleState state = flight_at(lane);
            const Chord chord = chord_of(*stage_, ball, state);
            // The volley knows no periodic faces, and sweeps against planes whatever their masks.
            const TaggedHit hit = packet_.hit_at(lane);
            const bool swept = !stage_->wraps() && (!hit.found() || in_layers(*stage_, ball.mask)(hit.tag.collider));
            ParticleLog<EventBuffer> log{buffer_, particles_.supports[slot]};
            finish_chord(*stage_, ball, state, chord,
                         swept ? first_stop(*stage_, chord, hit) : first_stop(*stage_, chord), log);
            if (!advance_scalar(slot, ball, state, lane)) packet_.time[lane] = infinity;
        }
    }

    const ParticlesView& particles_;
    EventBuffer& buffer_;
    CastPacket& packet_;
    const Stage* stage_ = nullptr;
    FreeFall fall_;  ///< Over the whole stage.
    bool uses_packet_ = false;
};

}  // namespace

void BallisticStepper::step(std::span<const StageStore> steps, const RemovalRules& removal,
                            const ParticlesView& particles, EventBuffers& event_buffers, const Workers& workers) {
    scratches_.resize(workers.count());
    const std::size_t groups = particles.size / (std::size_t{4} * workers.count() * group_size) + 1;
    const std::size_t block = std::clamp(groups * group_size, std::size_t{256}, largest_block);
    workers.for_ranges(particles.size, block, [&](std::size_t first, std::size_t end) {
        EventBuffer& buffer = event_buffers.mine(workers);
        Scratch& scratch = scratches_[workers.current()];
        scratch.batch.release_fresh(steps[0].stage, particles, first, end);
        PacketStepper pilot(particles, buffer, scratch.packet);
        std::array<std::uint32_t, largest_block + group_size> busy;
        for (const StageStore& step : steps) {
            const Stage& stage = step.stage;
            const WatchedVolumes watch(stage);
            const std::size_t count = with_simd(
                [&](auto simd) { return integrate_clear<simd()>(stage, watch, particles, first, end, busy.data()); });
            pilot.step(stage, watch, std::span(busy).first(count));
            for (std::size_t slot = first; !removal.empty() && slot < end; ++slot) {
                removal.apply(particles, slot, stage.end, buffer.totals);
            }
        }
    });
}

}  // namespace carom::engine

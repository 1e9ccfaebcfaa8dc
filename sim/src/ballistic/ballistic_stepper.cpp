#include "sim/src/ballistic/ballistic_stepper.hpp"

#include <algorithm>

#include "carom/sim/limits.hpp"

namespace carom::engine {
namespace {

constexpr std::size_t largest_block = 2048;

/// Takes the particles that fail the broad phase through one stage. Those in free flight go in a cast packet, and the
/// others one at a time.
class PacketStepper {
public:
    PacketStepper(const Stage& stage, const ParticlesView& particles, EventBuffer& buffer, CastPacket& packet)
        : stage_(stage), particles_(particles), buffer_(buffer), packet_(packet) {}

    void step(const WatchedVolumes& watch, std::span<const std::uint32_t> slots) {
        packet_.count = 0;
        // A handful of particles are quicker one at a time.
        uses_packet_ = slots.size() > 4 && stage_.static_body->hollow_spheres.empty();
        for (auto next = slots.begin(); next != slots.end() || packet_.count > 0;) {
            for (; next != slots.end() && packet_.count < CastPacket::capacity; ++next) admit(*next);
            if (packet_.count > 0) with_simd([&](auto simd) { advance_packet<simd()>(watch); });
        }
    }

private:
    void admit(std::uint32_t slot) {
        if (uses_packet_ && particles_.status[slot] == 0 && !stage_.wraps()) {
            const Vec3d position = particles_.position_at(slot), velocity = particles_.velocity_at(slot);
            return put_in_lane(packet_.count++, slot, position, fall_.chord_velocity(velocity), velocity, 0, 0);
        }
        const Ball ball = particles_.ball_at(slot);
        if (advance_scalar(ball, begin_stage(stage_, particles_, slot, ball, buffer_), packet_.count)) ++packet_.count;
    }

    /// The spin stays in the particle's slot, because only a bounce with friction needs it.
    void put_in_lane(unsigned lane, std::uint32_t slot, const Vec3d& position, const Vec3d& chord_velocity,
                     const Vec3d& velocity, double time, std::uint32_t contacts) {
        packet_.position.set(lane, position);
        packet_.chord_velocity.set(lane, chord_velocity);
        packet_.velocity.set(lane, velocity);
        packet_.time[lane] = time;
        packet_.radius[lane] = particles_.radius[slot];
        packet_.slot[lane] = slot;
        packet_.contacts[lane] = contacts;
        // The broad phase has not brought these into the cache, and a hit needs them.
        __builtin_prefetch(particles_.mass + slot);
        __builtin_prefetch(particles_.material + slot);
        __builtin_prefetch(particles_.mask + slot);
    }

    [[nodiscard]] FreeFall fall_at(unsigned lane) const {
        return packet_.time[lane] == 0 ? fall_ : stage_.fall_from(packet_.time[lane]);
    }

    [[nodiscard]] ParticleState state_at(unsigned lane) const {
        return {.position = packet_.position.get(lane),
                .chord_velocity = packet_.chord_velocity.get(lane),
                .time = packet_.time[lane],
                .until = stage_.duration,
                .velocity = packet_.velocity.get(lane),
                .acceleration = fall_at(lane).acceleration(packet_.velocity.get(lane)),
                .spin = particles_.spin_at(slot_at(lane)),
                .spin_rate = {},
                .contacts = std::uint32_t(packet_.contacts[lane])};
    }

    /// Advances a particle until its stage ends, or until it can go in the `lane`. Returns whether it is in the lane.
    bool advance_scalar(const Ball& ball, ParticleState state, unsigned lane) {
        const std::uint32_t slot = ball.slot;
        ParticleLog<EventBuffer> log{buffer_, particles_.supports[slot]};
        advance_to_end(stage_, ball, state, log,
                       [&] { return uses_packet_ && is_free_flight(stage_, state, log.supports); });
        if (state.done(stage_)) {
            store(particles_, slot, state);
            return false;
        }
        if (state.contacts > limits::events_per_step) refuse_contacts(ball.id);
        particles_.status[slot] = 0;
        ParticlesView::put(particles_.spin, slot, state.spin);
        put_in_lane(lane, slot, state.position, state.chord_velocity, state.velocity, state.time, state.contacts);
        return true;
    }

    template <Simd simd>
    void advance_packet(const WatchedVolumes& watch) {
        sweep_planes<simd>(stage_, watch, packet_);
        sweep_solids();
        if (!stage_.static_body->triangles.empty()) sweep_triangles<simd>(stage_, particles_.mask, packet_);
        list_hits<simd>(packet_);
        look_up_contact_laws();
        for (unsigned lane = 0; stage_.drag > 0 && lane < packet_.count; ++lane) {
            const double delay = min(packet_.fraction[lane], 1.0) * (stage_.duration - packet_.time[lane]);
            packet_.mean_ratio[lane] = stage_.fall(delay).mean_ratio;
        }
        resolve_packet<simd>(stage_, packet_);
        if (stage_.drag > 0) update_chords();
        log_bounces();
        if (!stage_.load_sites.empty()) translate_for_tallies();
        if (stage_.measures_load)
            buffer_.accumulator.add_impacts([&](ImpactBatch& impacts) { gather_impacts<simd>(packet_, impacts); });
        store_results();
        resolve_unusual();
        compact_packet<simd>(stage_, packet_);
        if (packet_.count > 0 && packet_.contacts[0] > limits::events_per_step)
            refuse_contacts(particles_.id[slot_at(0)]);
    }

    [[nodiscard]] std::uint32_t slot_at(unsigned lane) const { return std::uint32_t(packet_.slot[lane]); }

    void sweep_solids() {
        const CompoundView& body = *stage_.static_body;
        if (body.solids.empty()) return;
        for (const std::uint32_t lane : packet_.near.all()) {
            const auto wanted = in_layers(stage_, particles_.mask[slot_at(lane)]);
            packet_.set_hit(lane, carom::sweep_solids(body, packet_.cast_at(lane), wanted, packet_.hit_at(lane)));
        }
    }

    void look_up_contact_laws() {
        for (const std::uint32_t lane : packet_.hit.all()) {
            const std::uint32_t slot = slot_at(lane);
            const SurfaceProperties& surface = stage_.surfaces[ColliderId(packet_.collider[lane])];
            const ContactLaw& law = stage_.law(particles_.material[slot], surface.material);
            packet_.plain[lane] = double(surface.plain && (surface.mask & particles_.mask[slot]) != 0);
            packet_.restitution[lane] = law.restitution;
            packet_.friction[lane] = law.friction;
            packet_.mass[lane] = particles_.mass[slot];
            packet_.measures_load[lane] = double(surface.measures_load);
            if (law.friction > 0 || surface.measures_load) packet_.spin.set(lane, particles_.spin_at(slot));
        }
    }

    /// With drag, a bounce does not change the chord's velocity by as much as the particle's, so it is recomputed.
    void update_chords() {
        for (const std::uint32_t lane : packet_.bounced.all())
            packet_.chord_velocity.set(lane, fall_at(lane).chord_velocity(packet_.velocity.get(lane)));
    }

    void log_bounces() {
        if (!buffer_.keeps) {
            buffer_.totals.events[std::size_t(EventKind::impact)] += packet_.bounced.count;
            return;
        }
        for (const std::uint32_t lane : packet_.bounced.all()) {
            const TaggedHit hit = packet_.hit_at(lane);
            buffer_.add(collider_event(stage_, EventKind::impact, {.id = particles_.id[slot_at(lane)]},
                                       packet_.time[lane], hit.tag, packet_.point.get(lane), hit.normal,
                                       packet_.approach[lane], packet_.impulse[lane]));
        }
    }

    /// Does to the bounces what `for_tally` does to a load.
    void translate_for_tallies() {
        for (const std::uint32_t lane : packet_.bounced.all()) {
            Tag tag = packet_.hit_at(lane).tag;
            Vec3d point = packet_.point.get(lane);
            stage_.translate_for_tally(tag, point, packet_.normal.get(lane), packet_.time[lane]);
            packet_.feature[lane] = tag.feature;
            packet_.point.set(lane, point);
        }
    }

    void store_results() {
        for (const std::uint32_t lane : packet_.bounced.all()) {
            if (packet_.friction[lane] > 0) ParticlesView::put(particles_.spin, slot_at(lane), packet_.spin.get(lane));
        }
        for (const std::uint32_t lane : packet_.finished.all()) {
            const std::uint32_t slot = slot_at(lane);
            ParticlesView::put(particles_.position, slot, packet_.position.get(lane));
            ParticlesView::put(particles_.velocity, slot, packet_.velocity.get(lane));
        }
    }

    void resolve_unusual() {
        for (const std::uint32_t lane : packet_.unusual.all()) {
            const std::uint32_t slot = slot_at(lane);
            const Ball ball = particles_.ball_at(slot);
            ParticleState state = state_at(lane);
            const Chord chord = chord_of(stage_, ball, state);
            // The packet's sweep ignores periodic faces, and the masks of planes. If either matters, it is repeated.
            const TaggedHit hit = packet_.hit_at(lane);
            const bool swept = !stage_.wraps() && (!hit.found() || in_layers(stage_, ball.mask)(hit.tag.collider));
            ParticleLog<EventBuffer> log{buffer_, particles_.supports[slot]};
            finish_chord(stage_, ball, state, chord, swept ? first_stop(stage_, chord, hit) : first_stop(stage_, chord),
                         log);
            if (!advance_scalar(ball, state, lane)) packet_.time[lane] = infinity;
        }
    }

    const Stage& stage_;
    const ParticlesView& particles_;
    EventBuffer& buffer_;
    CastPacket& packet_;
    FreeFall fall_ = stage_.fall_from(0);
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
        std::array<std::uint32_t, largest_block + group_size> busy;
        for (const StageStore& step : steps) {
            const Stage& stage = step.stage;
            const WatchedVolumes watch(stage);
            const std::size_t count = with_simd(
                [&](auto simd) { return integrate_clear<simd()>(stage, watch, particles, first, end, busy.data()); });
            PacketStepper(stage, particles, buffer, scratch.packet).step(watch, std::span(busy).first(count));
            for (std::size_t slot = first; !removal.empty() && slot < end; ++slot) {
                removal.apply(particles, slot, stage.end, buffer.totals);
            }
        }
    });
}

}  // namespace carom::engine

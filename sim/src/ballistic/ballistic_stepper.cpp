#include "sim/src/ballistic/ballistic_stepper.hpp"

#include <algorithm>

#include "carom/sim/limits.hpp"

namespace carom::engine {
namespace {

constexpr std::size_t largest_block = 2048;

/// Flies the particles that could not coast: in a volley while they are free, and otherwise one by one.
class Pilot {
public:
    Pilot(const ParticlesView& particles, Journal& journal, Volley& volley)
        : particles_(particles), journal_(journal), volley_(volley) {}

    void fly(const Stage& stage, const Watch& watch, std::span<const std::uint32_t> slots) {
        stage_ = &stage;
        fall_ = stage.fall_from(0);
        volley_.count = 0;
        // A handful is quicker on its own.
        in_volleys_ = slots.size() > 4 && stage.fixed->bowls.empty();
        for (auto next = slots.begin(); next != slots.end() || volley_.count > 0;) {
            for (; next != slots.end() && volley_.count < Volley::capacity; ++next) enlist(*next);
            if (volley_.count > 0) with_simd([&](auto simd) { take_round<simd()>(watch); });
        }
    }

private:
    void enlist(std::uint32_t slot) {
        if (in_volleys_ && particles_.status[slot] == 0 && !stage_->wraps()) {
            const Vec3d velocity = particles_.velocity_at(slot);
            return board(volley_.count++, slot,
                         {.position = particles_.position_at(slot),
                          .chord = fall_.chord(velocity),
                          .velocity = velocity,
                          .acceleration = {},
                          .spin = {},
                          .spin_rate = {}});
        }
        const Ball ball = particles_.ball_at(slot);
        if (!fly_alone(slot, ball, depart(*stage_, particles_, slot, ball, journal_), volley_.count)) return;
        ++volley_.count;
    }

    /// Only a rough bounce needs the spin, which so stays with the particle.
    void board(unsigned lane, std::uint32_t slot, const Flight& flight) {
        Volley::put(volley_.position, lane, flight.position);
        Volley::put(volley_.chord, lane, flight.chord);
        Volley::put(volley_.velocity, lane, flight.velocity);
        volley_.time[lane] = flight.time;
        volley_.radius[lane] = particles_.radius[slot];
        volley_.slot[lane] = slot;
        volley_.contacts[lane] = flight.contacts;
        // Coasting has not brought these into the cache, and a hit needs them.
        __builtin_prefetch(particles_.mass + slot);
        __builtin_prefetch(particles_.material + slot);
        __builtin_prefetch(particles_.mask + slot);
    }

    [[nodiscard]] Fall fall_at(unsigned lane) const {
        return volley_.time[lane] == 0 ? fall_ : stage_->fall_from(volley_.time[lane]);
    }

    [[nodiscard]] Flight flight_at(unsigned lane) const {
        return {.position = Volley::get(volley_.position, lane),
                .chord = Volley::get(volley_.chord, lane),
                .time = volley_.time[lane],
                .until = stage_->duration,
                .velocity = Volley::get(volley_.velocity, lane),
                .acceleration = fall_at(lane).acceleration(Volley::get(volley_.velocity, lane)),
                .spin = particles_.spin_at(slot_at(lane)),
                .spin_rate = {},
                .contacts = std::uint32_t(volley_.contacts[lane])};
    }

    /// Flies on until the flight is done, or until it can board a lane. Returns whether it did that.
    bool fly_alone(std::uint32_t slot, const Ball& ball, Flight flight, unsigned lane) {
        ParticleLog<Journal> log{journal_, particles_.supports[slot]};
        fly_on(*stage_, ball, flight, log, [&] { return in_volleys_ && is_plain(*stage_, flight, log.supports); });
        if (flight.done(*stage_)) {
            store(particles_, slot, flight);
            return false;
        }
        if (flight.contacts > limits::events_per_step) refuse_contacts(ball.id);
        particles_.status[slot] = 0;
        ParticlesView::put(particles_.spin, slot, flight.spin);
        board(lane, slot, flight);
        return true;
    }

    template <Simd simd>
    void take_round(const Watch& watch) {
        aim_volley<simd>(*stage_, watch, volley_);
        sweep_solids();
        const std::span near = volley_.near.all();
        for (std::size_t first = 0; !stage_->fixed->facets.empty() && first < near.size(); first += Probes::capacity) {
            sweep_volley<simd>(*stage_,
                               near.subspan(first, std::min<std::size_t>(near.size() - first, Probes::capacity)),
                               particles_.mask, volley_);
        }
        list_hits<simd>(volley_);
        look_up_laws();
        for (unsigned lane = 0; stage_->drag > 0 && lane < volley_.count; ++lane)
            volley_.gain[lane] = fall_at(lane).gain;
        land_volley<simd>(*stage_, volley_);
        if (stage_->drag > 0) launch_bounced();
        log_bounces();
        if (stage_->weighs) journal_.clerk.add_bounces(volley_);
        store_spins();
        store_finished();
        land_unusual();
        close_volley<simd>(*stage_, volley_);
        if (volley_.count > 0 && volley_.contacts[0] > limits::events_per_step)
            refuse_contacts(particles_.id[slot_at(0)]);
    }

    [[nodiscard]] std::uint32_t slot_at(unsigned lane) const { return std::uint32_t(volley_.slot[lane]); }

    void sweep_solids() {
        if (stage_->fixed->solids.empty()) return;
        for (const std::uint32_t lane : volley_.near.all()) {
            const auto wanted = in_layers(*stage_, particles_.mask[slot_at(lane)]);
            volley_.set_hit(lane,
                            carom::sweep_solids(*stage_->fixed, volley_.cast_at(lane), wanted, volley_.hit_at(lane)));
        }
    }

    void look_up_laws() {
        for (const std::uint32_t lane : volley_.hit.all()) {
            const std::uint32_t slot = slot_at(lane);
            const Surface& surface = stage_->surfaces[ColliderId(volley_.collider[lane])];
            const ContactLaw& law = stage_->law(particles_.material[slot], surface.material);
            volley_.restitution[lane] =
                surface.plain && (surface.mask & particles_.mask[slot]) != 0 ? law.restitution : -1;
            volley_.friction[lane] = law.friction;
            volley_.mass[lane] = particles_.mass[slot];
            volley_.weighs[lane] = double(surface.weighs);
            if (law.friction > 0) Volley::put(volley_.spin, lane, particles_.spin_at(slot));
        }
    }

    /// Drag makes a chord depend on the velocity, so it cannot just take the same kick.
    void launch_bounced() {
        for (const std::uint32_t lane : volley_.bounced.all())
            Volley::put(volley_.chord, lane, fall_at(lane).chord(Volley::get(volley_.velocity, lane)));
    }

    void log_bounces() {
        if (!journal_.keeps) {
            journal_.totals.events[std::size_t(EventKind::impact)] += volley_.bounced.count;
            return;
        }
        for (const std::uint32_t lane : volley_.bounced.all()) {
            const TaggedHit hit = volley_.hit_at(lane);
            journal_.add(collider_event(*stage_, EventKind::impact, {.id = particles_.id[slot_at(lane)]},
                                        volley_.time[lane], hit.tag, Volley::get(volley_.point, lane), hit.normal,
                                        volley_.approach[lane], volley_.impulse[lane]));
        }
    }

    void store_spins() {
        for (const std::uint32_t lane : volley_.bounced.all()) {
            if (volley_.friction[lane] > 0)
                ParticlesView::put(particles_.spin, slot_at(lane), Volley::get(volley_.spin, lane));
        }
    }

    void store_finished() {
        for (const std::uint32_t lane : volley_.finished.all()) {
            const std::uint32_t slot = slot_at(lane);
            ParticlesView::put(particles_.position, slot, Volley::get(volley_.position, lane));
            ParticlesView::put(particles_.velocity, slot, Volley::get(volley_.velocity, lane));
        }
    }

    void land_unusual() {
        for (const std::uint32_t lane : volley_.unusual.all()) {
            const std::uint32_t slot = slot_at(lane);
            const Ball ball = particles_.ball_at(slot);
            Flight flight = flight_at(lane);
            const Chord chord = chord_of(*stage_, ball, flight);
            // The volley knows no periodic faces, and sweeps against planes whatever their masks.
            const TaggedHit hit = volley_.hit_at(lane);
            const bool swept = !stage_->wraps() && (!hit.found() || in_layers(*stage_, ball.mask)(hit.tag.collider));
            ParticleLog<Journal> log{journal_, particles_.supports[slot]};
            land(*stage_, ball, flight, chord, swept ? first_stop(*stage_, chord, hit) : first_stop(*stage_, chord),
                 log);
            if (!fly_alone(slot, ball, flight, lane)) volley_.time[lane] = infinity;
        }
    }

    const ParticlesView& particles_;
    Journal& journal_;
    Volley& volley_;
    const Stage* stage_ = nullptr;
    Fall fall_;  ///< Over the whole stage.
    bool in_volleys_ = false;
};

}  // namespace

void Solo::fly(std::span<const StageStore> steps, const Cull& cull, const ParticlesView& particles, Journals& journals,
               const Workers& workers) {
    desks_.resize(workers.count());
    const std::size_t groups = particles.size / (std::size_t{4} * workers.count() * group_size) + 1;
    const std::size_t block = std::clamp(groups * group_size, std::size_t{256}, largest_block);
    workers.for_ranges(particles.size, block, [&](std::size_t first, std::size_t end) {
        Journal& journal = journals.mine(workers);
        Desk& desk = desks_[workers.current()];
        desk.bundle.release_fresh(steps[0].stage, particles, first, end);
        Pilot pilot(particles, journal, desk.volley);
        std::array<std::uint32_t, largest_block + group_size> busy;
        for (const StageStore& step : steps) {
            const Stage& stage = step.stage;
            const Watch watch(stage);
            const std::size_t count =
                with_simd([&](auto simd) { return coast<simd()>(stage, watch, particles, first, end, busy.data()); });
            pilot.fly(stage, watch, std::span(busy).first(count));
            for (std::size_t slot = first; !cull.empty() && slot < end; ++slot) {
                cull.apply(particles, slot, stage.end, journal.totals);
            }
        }
    });
}

}  // namespace carom::engine

#pragma once

#include <concepts>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "carom/sim/device.hpp"
#include "carom/sim/error.hpp"
#include "carom/sim/snapshot.hpp"

namespace carom {

struct ExactSurvey;
struct ExactTally;
struct Fill;
class Workers;

/// How a world does its work. None of this changes a bit of the result.
struct Execution {
    unsigned threads = 0;     ///< 0 uses every core. With 1, no thread pool is started.
    bool keep_events = true;  ///< If false, events are only counted, which is faster.
    Device device = Device::cpu;

    [[nodiscard]] constexpr Execution keeping_events(bool keep) const { return {threads, keep, device}; }
};

/// Wall-clock seconds that a phase of the step has taken so far.
struct PhaseTime {
    std::string_view name;
    double seconds = 0;
};

/// Particles and colliders that advance in fixed steps. A copy is an independent world with the same future.
/// Whatever changes a world checks its input first: it throws `Error` and changes nothing, or succeeds.
class World {
public:
    explicit World(WorldSettings settings = {}, Execution execution = {});
    /// It is a template only so that `World({})` means the default settings.
    template <std::same_as<Snapshot> Saved>
    explicit World(const Saved& snapshot, Execution execution = {}) : World(snapshot.settings, execution) {
        load(snapshot);
    }
    World(const World& other);
    World(World&& other) noexcept;
    World& operator=(const World& other);
    World& operator=(World&& other) noexcept;
    ~World();

    /// Takes `count` steps. Many at once give the same bits as one at a time, and can be faster.
    /// `step(0)` only builds the BVHs and distance fields, which the first step would otherwise do. If it throws,
    /// because a limit was passed, the world must be restored from a copy before it steps again.
    void step(std::uint64_t count = 1);

    /// The events of the last call of `step`, in time order, ties by ids.
    [[nodiscard]] std::span<const Event> events() const;
    /// The lasting contacts that carry load now, ordered by ids.
    [[nodiscard]] std::vector<Contact> contacts() const;

    [[nodiscard]] std::uint64_t steps() const;
    [[nodiscard]] double time() const;
    [[nodiscard]] const Totals& totals() const;
    [[nodiscard]] std::span<const PhaseTime> phase_times() const;
    /// Of the particles' ids and states.
    [[nodiscard]] std::uint64_t hash() const;
    [[nodiscard]] Snapshot snapshot() const;
    /// Becomes `World(snapshot, execution())`, but keeps the BVHs of colliders that are the same.
    void restore(const Snapshot& snapshot);

    [[nodiscard]] const WorldSettings& settings() const;
    /// Anything may change but `dt` once a step has been taken, and no material or clump in use may go.
    void set_settings(WorldSettings settings);
    [[nodiscard]] Execution execution() const;
    void set_execution(Execution execution);
    /// Its threads, for work between steps. See `carom/parallel/workers.hpp`.
    [[nodiscard]] const Workers& workers() const;

    // Particles.

    ParticleId add_particle(const Particle& particle);
    /// Returns the first one's id; the others follow.
    ParticleId add_particles(std::span<const Particle> particles);
    /// Replaces the particle that has this one's id.
    void set_particle(const Particle& particle);
    void remove_particles(std::span<const ParticleId> ids);
    /// Drops the particles of other shares, now and as they are added, but still counts their ids. If particles ignore
    /// each other, those that stay move as they would among all. A snapshot does not remember the share.
    void keep_share(Share share);

    [[nodiscard]] std::size_t particle_count() const;
    /// False only if every particle is a point.
    [[nodiscard]] bool has_balls() const;
    /// The id that the next new particle will get.
    [[nodiscard]] ParticleId next_id() const;
    [[nodiscard]] bool contains(ParticleId id) const;
    [[nodiscard]] Particle particle(ParticleId id) const;
    /// In id order: at most `count` of them, after skipping `first`.
    [[nodiscard]] std::vector<Particle> particles(std::size_t first = 0,
                                                  std::size_t count = std::numeric_limits<std::size_t>::max()) const;
    /// Those whose bounding boxes overlap `box` or one of its periodic images, in id order.
    [[nodiscard]] std::vector<Particle> particles_in(const Bounds& box) const;

    // Colliders. One that is no longer wanted is switched off or made a group, so ids stay valid.

    ColliderId add_collider(Collider collider);
    ColliderId add_colliders(std::vector<Collider> colliders);
    /// A new shape or transform appears at once, without sweeping through what lies between. A new position or
    /// rotation also ends what `move_collider` began. A joint goes on from where it has come to, unless its kind, axis,
    /// pivot or starting speed, or the collider's transform or parent, is new.
    void set_collider(ColliderId id, Collider collider);
    /// Starts `motion` from where the collider is now. Its `start` counts from now.
    void set_motion(ColliderId id, Motion motion);
    /// Sweeps the collider to this pose in its parent's frame during the next step, and holds it there. The pose
    /// becomes its `transform` at once.
    void move_collider(ColliderId id, const Vec3d& position, const Quatd& rotation);

    [[nodiscard]] std::span<const Collider> colliders() const;
    /// From the collider's frame to the world's, now.
    [[nodiscard]] Transformd pose(ColliderId id) const;
    /// Of the colliders that have a joint, in the order of their ids.
    [[nodiscard]] std::span<const JointState> joints() const;
    /// Throws `Error` if the collider has no joint.
    [[nodiscard]] const JointState& joint(ColliderId id) const;

    // Sums. Like all else, they are the same at any thread count, and snapshots hold them.

    /// All zero unless the collider has `Gauges`.
    [[nodiscard]] Tally tally(ColliderId id) const;
    /// Of several colliders together, and not rounded. See `carom/sim/exact_tally.hpp`.
    [[nodiscard]] ExactTally exact_tally(std::span<const ColliderId> ids) const;
    /// Those of the colliders, given in rising order, whose tallies have been added to. It goes through the shorter of
    /// `ids` and the list of touched colliders, so a few touched among thousands are quick to read.
    [[nodiscard]] std::vector<ColliderId> tallied_among(std::span<const ColliderId> ids) const;
    /// One for each triangle of a mesh or tube. All zero without `Gauges::map`. A solid box or convex collider has
    /// one for each of its `face_normals`, which need `Gauges::load`.
    [[nodiscard]] std::vector<TriangleTally> triangle_tallies(ColliderId id) const;
    /// Of the particles whose centres are in the box, or of all.
    [[nodiscard]] Survey survey(const std::optional<Bounds>& box = {}) const;
    /// The same sums before they are rounded. See `carom/sim/exact_tally.hpp`.
    [[nodiscard]] ExactSurvey exact_survey(const std::optional<Bounds>& box = {}) const;

    // Emitters.

    EmitterId add_emitter(Emitter emitter);
    void set_emitter(EmitterId id, Emitter emitter);
    [[nodiscard]] std::span<const Emitter> emitters() const;
    [[nodiscard]] std::span<const EmitterState> emitter_states() const;

    // Queries of the colliders as they stand now, sensors aside. Many threads may ask at once. In a periodic world
    // they see every image of a collider, and answer with points near the ones that they were given.

    /// The first touch of a ball moved from `from` to `to`.
    [[nodiscard]] std::optional<Touch> sweep(const Vec3d& from, const Vec3d& to, double radius = 0,
                                             Mask mask = all_layers, Sensors sensors = Sensors::ignore) const;
    /// The nearest surface point, if there is one `within` that distance.
    [[nodiscard]] std::optional<Touch> nearest(const Vec3d& point, double within = infinity,
                                               Mask mask = all_layers) const;
    /// A collider whose solid holds the point. The outside of a hollow shape is solid; meshes have no inside.
    [[nodiscard]] std::optional<ColliderId> solid_at(const Vec3d& point, Mask mask = all_layers) const;

private:
    struct State;
    friend ParticleId fill(World& world, const Fill& request);

    void load(const Snapshot& snapshot);

    std::unique_ptr<State> state_;
};

}  // namespace carom

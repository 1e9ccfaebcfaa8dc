#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "carom/io/checkpoint.hpp"
#include "carom/io/scene.hpp"

namespace carom {

inline constexpr std::uint32_t recording_format = 2;

/// All of a world but its particles. Poses follow from the colliders, a time and the joints' states, through
/// `Hierarchy`.
struct Scenery {
    WorldSettings settings{};
    std::vector<Collider> colliders{};
    std::vector<Emitter> emitters{};

    bool operator==(const Scenery&) const = default;
};

/// A stored picture of a world, which needs no solver to show.
struct StoredFrame {
    std::uint64_t step = 0;
    std::shared_ptr<const Scenery> scenery{};  ///< Neighbouring frames share one pointer until it changes.
    Totals totals{};
    std::vector<IdRange> named_sets{};
    std::vector<Particle> particles{};  ///< In id order, to single precision, without masks or expiry.
    std::vector<JointState> joints{};   ///< For `Hierarchy::place_joints`.
};

/// An open recording. Only its index is kept in memory. Copies share the file, and many threads may read at once.
/// Whatever meets damage throws `Error`. Steps are counted as by `World::steps`.
class Recording {
public:
    explicit Recording(const std::filesystem::path& file);

    /// Checks every byte of the file against its checksums.
    void verify() const;

    [[nodiscard]] const std::filesystem::path& file() const;
    /// The scene as at the first step. Its particles are in the first checkpoint, not in `Scene::particles`.
    [[nodiscard]] const std::shared_ptr<const Scene>& scene() const;
    /// The release that wrote it.
    [[nodiscard]] const std::string& writer() const;
    /// If it is not this release's `physics_version`, show the stored frames and events; a replay would diverge.
    [[nodiscard]] std::uint32_t physics() const;
    /// False if its run was killed, or is still going.
    [[nodiscard]] bool complete() const;

    [[nodiscard]] std::uint64_t first_step() const;
    [[nodiscard]] std::uint64_t last_step() const;
    [[nodiscard]] double dt() const;

    /// The actions from outside the script, in order.
    [[nodiscard]] std::span<const TimedAction> actions() const;
    /// `World::hash` just after a step, before any outside action.
    [[nodiscard]] std::uint64_t hash(std::uint64_t step) const;

    [[nodiscard]] std::span<const std::uint64_t> checkpoint_steps() const;
    /// The last one at or before `step`, from before that step's outside actions.
    [[nodiscard]] Checkpoint checkpoint(std::uint64_t step) const;

    [[nodiscard]] std::span<const std::uint64_t> frame_steps() const;
    /// The last one at or before `step`.
    [[nodiscard]] StoredFrame frame(std::uint64_t step) const;

    /// It holds every collider that a stored event names.
    [[nodiscard]] const Scenery& last_scenery() const;
    /// Which events were stored.
    [[nodiscard]] const EventFilter& event_filter() const;
    /// Stored events come in batches of bounded size, in time order.
    [[nodiscard]] std::size_t event_batches() const;
    [[nodiscard]] std::vector<Event> event_batch(std::size_t index) const;
    /// The stored events between two times, both included.
    [[nodiscard]] std::vector<Event> events(double from, double to) const;

private:
    struct Contents;
    std::shared_ptr<Contents> contents_;
};

/// Whether a file is named or starts as a recording does.
[[nodiscard]] bool is_recording(const std::filesystem::path& file);

}  // namespace carom

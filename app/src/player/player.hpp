#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "app/src/player/document.hpp"
#include "app/src/player/expectation_checker.hpp"
#include "app/src/player/playback_timer.hpp"
#include "carom/check/derivation.hpp"
#include "carom/render/composer.hpp"

namespace carom::app {

/// What the window wants to be shown.
struct Request {
    render::Style style{};
    Vec3d origin{};                        ///< Near the camera's target.
    std::optional<ParticleId> particle{};  ///< The particle whose trail and derivation are wanted.
    /// What to test it against. `anything` chooses what it will most likely hit.
    Participant against{};

    bool operator==(const Request&) const = default;
};

/// All that the window shows of a player at one instant. Nothing that it points to ever changes, except the event log.
struct PlayerState {
    std::shared_ptr<const render::Frame> frame{};
    std::shared_ptr<const Instant> instant{};
    std::shared_ptr<const EventLog> events{};
    std::shared_ptr<const Scene> scene{};
    std::filesystem::path file{}, overlay{};
    std::uint64_t openings = 0;  ///< Rises when another file is opened, but not on a reload.
    render::Style style{};       ///< The one that the scene asks for.
    Bounds view_bounds{};

    double start = 0, end = 0, frontier = 0, speed = 1;
    bool playing = false, seeking = false;
    bool editable = false, unsaved = false, can_undo = false, stale = false;
    std::vector<Sample> history{};
    std::shared_ptr<const MeasurementHistory::Table> measurements{};
    PlaybackTimer::Figures playback{};
    std::vector<Failure> failures{};
    std::optional<Failure> difference{};  ///< The first one from the overlaid recording.
    std::optional<Event> focus{};         ///< The contact at this very instant that the user went to.
    std::optional<Derivation> derivation{};
    std::string fault{};  ///< Why the last file could not be opened, or the run cannot go on.
};

/// Plays a document in step with the wall clock. It starts no thread for that, and does not depend on a window.
class Player {
public:
    Player(Document document, TimelineOptions options);

    /// If one of these fails, `PlayerState::fault` says why, and the present document stays open.
    void open(const std::filesystem::path& file);
    void reload();
    /// Shows another run's particles faintly over this one's, and goes to the first difference.
    void overlay(const std::filesystem::path& file);
    void end_overlay();
    void clear_fault() { fault_.clear(); }

    void request(const Request& request);
    void play(bool playing);
    void set_speed(double speed) { speed_ = speed; }
    void seek(double time);
    /// Pauses, and goes a number of whole steps on or back.
    void step(int count);
    void go_to(const Event& event);
    /// Goes to the nearest match, after or before now. It runs ahead to find one if it must.
    void go_to_contact(const EventFilter& filter, bool forward);
    void reset();
    void undo();
    /// Adds a particle. If it would start in a solid, as outside a container, it starts farther along its way.
    void launch(Particle particle);
    /// Pulls a particle toward a point until `release`. When paused, it is put there at once.
    void drag(ParticleId id, const Vec3d& point);
    void release() { dragged_.reset(); }

    [[nodiscard]] Document& document() { return document_; }
    [[nodiscard]] bool playing() const { return playing_; }
    [[nodiscard]] double speed() const { return speed_; }
    /// Queues a message that the window shows for a few seconds.
    void notify(std::string notice) { notices_.push_back(std::move(notice)); }
    [[nodiscard]] std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

    /// Works for a few milliseconds, or one step if that is longer. Returns whether it has caught up.
    bool work(Clock::time_point now);
    /// Whether `work` has anything to do.
    [[nodiscard]] bool busy() const { return playing_ || goal_ || search_; }
    /// Checks whether a file has changed, or the expectations have been checked. Returns whether either happened.
    bool poll();
    [[nodiscard]] PlayerState state();

private:
    struct DraggedParticle {
        ParticleId particle = 0;
        Vec3d point{};
    };
    struct ContactSearch {
        EventFilter filter{};
        double from = 0;
    };

    [[nodiscard]] Timeline& timeline() { return document_.timeline(); }
    void adopt_document();
    void check_expectations();
    bool replace_document(const std::filesystem::path& file, std::vector<std::string> overrides);
    bool follow_clock(double elapsed, Clock::time_point deadline);
    void continue_search(Clock::time_point deadline);
    void pull(double seconds);

    TimelineOptions options_;
    Document document_;
    std::optional<Timeline> overlay_;
    std::filesystem::path overlay_file_;
    std::optional<Failure> difference_;
    std::optional<render::Composer> composer_;
    render::Style scene_style_;
    ExpectationChecker checker_;
    ContactExplainer explainer_{5};
    std::uint64_t openings_ = 1;
    bool stale_ = false;
    std::string fault_;
    std::vector<std::string> notices_;

    Request request_;
    bool playing_ = false;
    double speed_ = 1;
    double clock_ = 0;  ///< The time that play has come to, or would have if steps were quick enough.
    std::optional<Clock::time_point> last_work_;
    std::optional<double> goal_;
    std::optional<ContactSearch> search_;
    std::optional<DraggedParticle> dragged_;
    std::optional<Event> focus_;
    PlaybackTimer playback_timer_;
};

/// The playback speeds on offer, as multiples of real time.
inline constexpr std::array<double, 14> speeds{1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100};

/// A bounding box of the particles. If no finite collider encloses them, it also covers their paths for a short time
/// ahead.
[[nodiscard]] Bounds expected_particle_bounds(const Timeline& timeline, const Instant& first);

[[nodiscard]] InstantExtras extras_for(const render::Style& style, std::optional<ParticleId> watched = {});

/// The playback speed to start with: real time, or slower for a scene that would be over too quickly to watch.
[[nodiscard]] double speed_for(const Timeline& timeline);

}  // namespace carom::app

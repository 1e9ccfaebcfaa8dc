#pragma once

#include <span>
#include <vector>

#include "carom/io/scene.hpp"
#include "carom/sim/exact_tally.hpp"
#include "carom/sim/world.hpp"

namespace carom {

/// What a scene's measurements need from a world at one step. It holds only sums over particles, so the samples of the
/// shares of a split run add up to the sample of the whole run.
struct MeterSample {
    struct Sums {
        ExactTally tally{};
        ExactSurvey survey{};
        Vec3d pivot{};                 ///< The same in every share.
        double travel = 0, speed = 0;  ///< Of a joint. A run that has one is never split.
    };

    /// One touched collider of a map.
    struct Worn {
        std::uint32_t measurement = 0;
        ColliderId collider = 0;
        ExactTally tally{};
        double by_cutting = 0, by_sliding = 0;  ///< As in `Wear`.
    };

    /// A face of a solid box or convex collider in a force measurement, which a particle has touched.
    struct Face {
        std::uint32_t measurement = 0;
        ColliderId collider = 0;
        std::uint32_t face = 0;

        auto operator<=>(const Face&) const = default;
    };

    std::uint64_t step = 0;
    ParticleId next_id = 0;
    std::vector<Sums> measurements{};
    std::vector<double> among{};  ///< The net count at each collider of each measurement's `among`, in turn.
    std::vector<Worn> worn{};     ///< In the order of the measurements, and then of the colliders.
    std::vector<Face> faces{};    ///< In rising order.

    /// Adds the sample of another share, taken at this step or when that share stopped before it.
    MeterSample& operator+=(const MeterSample& other);
};

/// The running sums behind a scene's measurements, at one step. Any two give the values over the time between them.
struct Reading {
    struct Sums {
        ExactTally tally{};
        Survey survey{};
        double whole = 0;  ///< The count of which a flow's is a share.
        double area = 0;   ///< That a pressure is over.
        double impact_wear = 0, sliding_wear = 0;
        Vec3d pivot{};
        double travel = 0, speed = 0;
        std::array<ExactSum, 3> angular_impulse{};  ///< The moment of the impulses about the pivot, as that moved.
    };

    std::uint64_t step = 0;
    std::vector<Sums> measurements{};
};

/// Turns a world's tallies into the quantities that its scene asks for.
class Meter {
public:
    explicit Meter(const Scene& scene);

    [[nodiscard]] const std::vector<Quantity>& quantities() const { return quantities_; }
    /// The next step at which the scene wants a sample.
    [[nodiscard]] std::uint64_t next_step(std::uint64_t step) const { return (step / interval_ + 1) * interval_; }

    [[nodiscard]] MeterSample sample(const World& world) const;
    /// A torque about a point that moves takes that point halfway between here and the reading `before`.
    [[nodiscard]] Reading read(const MeterSample& sample, const Reading* before = nullptr) const;
    [[nodiscard]] Reading read(const World& world, const Reading* before = nullptr) const {
        return read(sample(world), before);
    }
    /// One value for each quantity. Rates, forces and pressures are means between the two readings; the rest are as at
    /// the later one. A value that has no meaning, such as the mean velocity of no particles, is NaN.
    [[nodiscard]] std::vector<double> values(const Reading& from, const Reading& to) const;

private:
    struct ResolvedMeasurement {
        Measurement measurement;
        std::vector<ColliderId> members;  ///< In rising order, as is each list of `among`.
        std::vector<std::vector<ColliderId>> among;
        /// Of all its members, and of those that have no faces.
        double area = 0, faceless_area = 0;
    };

    void list_touched_faces(const World& world, std::uint32_t measurement, ColliderId id, MeterSample& sample) const;

    double dt_;
    std::uint64_t interval_;
    std::vector<ResolvedMeasurement> measurements_;
    std::vector<Quantity> quantities_;
    /// By collider, the area of each of its `face_normals`. It is empty unless a pressure is over them.
    std::vector<std::vector<double>> face_areas_;
};

/// Follows a run and gives its measurements row by row.
///
///     Series series(run.scene(), run.world());
///     while (!run.finished()) {
///         run.advance_to(std::min(series.next_step(), run.last_step()));
///         const std::vector<double> row = series.take_row(run.world());
///     }
class Series {
public:
    Series(const Scene& scene, const World& world) : meter_(scene), first_(meter_.read(world)), last_(first_) {}
    Series(const Scene& scene, const MeterSample& first) : meter_(scene), first_(meter_.read(first)), last_(first_) {}

    [[nodiscard]] const std::vector<Quantity>& quantities() const { return meter_.quantities(); }
    [[nodiscard]] const Meter& meter() const { return meter_; }
    [[nodiscard]] std::uint64_t last_step() const { return last_.step; }
    [[nodiscard]] std::uint64_t next_step() const { return meter_.next_step(last_.step); }

    /// The values over the time since the last row.
    std::vector<double> take_row(const MeterSample& sample);
    std::vector<double> take_row(const World& world) { return take_row(meter_.sample(world)); }
    /// The values over the time of all the rows so far.
    [[nodiscard]] std::vector<double> overall() const { return meter_.values(first_, last_); }

private:
    Meter meter_;
    Reading first_, last_;
};

/// The steps from one sample of a scene to the next.
[[nodiscard]] std::uint64_t sample_steps(const Scene& scene);

}  // namespace carom

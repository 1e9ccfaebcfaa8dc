#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/math/bounds.hpp"
#include "carom/sim/collider.hpp"

namespace carom {

/// One `[[measurements]]` table.
struct Measurement {
    enum class Kind : std::uint8_t {
        flow,    ///< Through what absorbs or senses.
        force,   ///< Force, torque and pressure.
        region,  ///< The particles in a box, or all.
        map,     ///< Each triangle's hits, load and wear.
        joint,   ///< A joint's travel and speed.
    };

    std::string name{};
    Kind kind = Kind::region;
    std::optional<ColliderId> collider{};  ///< With its descendants. All kinds but a region need one.
    std::vector<ColliderId> among{};       ///< A flow's share is of what arrives at these, or else of all particles.
    std::optional<Vec3d> about{};          ///< A torque's point in the world. By default, the collider's origin.
    std::optional<double> area{};          ///< For a pressure, in place of the colliders' own.
    std::optional<Bounds> box{};

    bool operator==(const Measurement&) const = default;
};

inline constexpr std::array<std::string_view, 5> measurement_kind_names{"flow", "force", "region", "map", "joint"};

/// One of the numbers that a measurement gives.
struct Quantity {
    std::string name;  ///< As in "outlet.mass_rate".
    std::string_view unit;
};

/// The quantities of all the measurements, in order. The colliders tell a slider's units from a hinge's.
[[nodiscard]] std::vector<Quantity> quantities_of(std::span<const Measurement> measurements,
                                                  std::span<const Collider> colliders = {});

/// Which colliders a measurement covers. The colliders must outlive it.
class ColliderSubtrees {
public:
    explicit ColliderSubtrees(std::span<const Collider> colliders);

    /// The colliders that a measurement sums over. They are chosen from its own collider and that one's descendants,
    /// which include its regions.
    [[nodiscard]] std::vector<ColliderId> members_of(const Measurement& measurement) const;
    /// Each collider of `among` with its descendants. One that is listed beside its ancestor counts only once.
    [[nodiscard]] std::vector<std::vector<ColliderId>> subtrees_among(const Measurement& measurement) const;

private:
    /// `root` and its descendants, without the subtrees whose roots are in the sorted list `apart`.
    [[nodiscard]] std::vector<ColliderId> subtree_of(ColliderId root, std::span<const ColliderId> apart) const;

    std::span<const Collider> colliders_;
    std::vector<std::vector<ColliderId>> children_;
};

/// Switches on the gauges that the measurements read. Throws `Error` if one names a collider that is not there.
void fit_gauges(std::span<const Measurement> measurements, std::span<Collider> colliders);

}  // namespace carom

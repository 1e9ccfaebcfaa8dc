#pragma once

#include <optional>

#include "carom/io/input_file.hpp"
#include "carom/io/particle_table.hpp"

// The readers behind `read_particles`, one for each kind of file, and what they share.
namespace carom {

using TakeRows = std::function<void(const ParticleRows&)>;

/// Reads a CSV table.
std::vector<std::string> read_particle_csv(InputFile file, const ParticleDefaults& defaults, const Workers& workers,
                                           const TakeRows& take);

/// Reads the last frame of a text dump of LAMMPS or LIGGGHTS, in the style `custom` or `atom`. The atoms come in the
/// order of their ids.
std::vector<std::string> read_dump(InputFile file, const ParticleDefaults& defaults, const TakeRows& take);

/// A name as a state file has it. A spreadsheet would run one that starts like a formula, so that gets an apostrophe.
[[nodiscard]] std::string name_cell(const std::string& name);

/// Finds the material that a cell stands for: through the scene's `types` if it has any, and otherwise by name.
class MaterialLookup {
public:
    explicit MaterialLookup(const ParticleDefaults& defaults);

    [[nodiscard]] std::optional<MaterialId> find(std::string_view cell) const;
    /// As `find`, but a type that is not listed gets the material of the scene's table, if that names one.
    [[nodiscard]] std::optional<MaterialId> find_or_default(std::string_view cell) const;
    /// The end of a message about a cell that stands for no material.
    [[nodiscard]] std::string complaint(std::string_view cell) const;

private:
    const ParticleDefaults* defaults_;
    MaterialsByType materials_;
};

/// A warning that lists these columns, or no warning if there are none.
[[nodiscard]] std::vector<std::string> warn_of_ignored(const Place& header, std::span<const std::string> columns);

inline constexpr std::string_view density_needs_one_size =
    "a column of densities needs a column of radii or diameters, or one 'radius' in the scene";
inline constexpr std::string_view types_need_a_column = "the scene gives 'types', but this file has no column 'type'";

}  // namespace carom

#pragma once

#include "carom/io/output_file.hpp"
#include "carom/sim/world.hpp"

namespace carom {

/// Appends one frame of extended XYZ, which OVITO and ASE read. The caller commits the file.
void write_xyz_frame(OutputFile& file, const World& world);

}  // namespace carom

#pragma once

#include "carom/io/stored.hpp"

// What stored data must obey so that it can be read and drawn: every index is in range, and every list is usable.
// The rules for values are left to `World`, as a later release may refuse a scene that an earlier one ran.
// Each function throws `Error`.
namespace carom {

void check_structure(const Mesh& mesh);
void check_structure(const Scenery& scenery);
void check_structure(const FrameChunk& frame, const Scenery& scenery);

}  // namespace carom

#pragma once

// The whole public interface of the simulator.
#include "carom/sim/clump_fit.hpp"
#include "carom/sim/fill.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/world.hpp"

#pragma once

#include <memory>
#include <optional>

#include "app/src/player/player.hpp"

namespace carom::app {

/// Opens the window on a player, and returns when the user closes it.
void show_window(std::unique_ptr<Player> player, std::optional<ParticleId> selected);

}  // namespace carom::app

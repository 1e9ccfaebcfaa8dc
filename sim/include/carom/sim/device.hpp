#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace carom {

/// Where a world takes its steps. All give the same bits, but only on the CPU can particles collide with each other.
enum class Device : std::uint8_t {
    cpu,
    cuda,           ///< The first NVIDIA GPU.
    cuda_emulated,  ///< The GPU's kernels and launches, on the CPU. For tests and debuggers.
};

inline constexpr std::array<std::string_view, 3> device_names{"cpu", "cuda", "cuda-emulated"};

[[nodiscard]] constexpr std::string_view name_of(Device device) { return device_names[std::size_t(device)]; }

/// Throws `Error` if no device has that name.
[[nodiscard]] Device device_named(std::string_view name);

/// Throws `Error`, with the reason, if this build or this machine lacks the device.
void require_device(Device device);

}  // namespace carom

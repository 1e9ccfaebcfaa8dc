#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

// Numbers in binary mesh files.
namespace carom {

template <typename Number>
[[nodiscard]] Number load_scalar(const void* source, std::endian order = std::endian::little) {
    std::array<char, sizeof(Number)> bytes{};
    std::memcpy(bytes.data(), source, bytes.size());
    if (order != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
}

enum class ScalarType : std::uint8_t { int8, uint8, int16, uint16, int32, uint32, float32, float64 };

[[nodiscard]] constexpr std::size_t size_of(ScalarType type) {
    return std::array<std::size_t, 8>{1, 1, 2, 2, 4, 4, 4, 8}[std::size_t(type)];
}

/// A double holds each of these types exactly.
[[nodiscard]] inline double load_scalar(ScalarType type, const void* source, std::endian order = std::endian::little) {
    switch (type) {
        case ScalarType::int8:
            return load_scalar<std::int8_t>(source, order);
        case ScalarType::uint8:
            return load_scalar<std::uint8_t>(source, order);
        case ScalarType::int16:
            return load_scalar<std::int16_t>(source, order);
        case ScalarType::uint16:
            return load_scalar<std::uint16_t>(source, order);
        case ScalarType::int32:
            return load_scalar<std::int32_t>(source, order);
        case ScalarType::uint32:
            return load_scalar<std::uint32_t>(source, order);
        case ScalarType::float32:
            return load_scalar<float>(source, order);
        case ScalarType::float64:
            break;
    }
    return load_scalar<double>(source, order);
}

/// Whether `value` is a whole number from 0 to just below `count`.
[[nodiscard]] constexpr bool is_index(double value, std::size_t count) {
    return value >= 0 && value < double(count) && double(std::size_t(value)) == value;
}

}  // namespace carom

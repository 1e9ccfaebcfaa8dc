#include "carom/render/palette.hpp"

#include <array>

namespace carom::render {
namespace {

constexpr Colour blend(Colour a, Colour b, double fraction) {
    const auto part = [fraction](int from, int to) { return std::uint8_t(from + (to - from) * fraction); };
    return {part(a.red, b.red), part(a.green, b.green), part(a.blue, b.blue)};
}

constexpr auto ramp_table = [] {
    constexpr std::array stops{hex(0x4479e8), hex(0x9670e6), hex(0xee6aa7), hex(0xff9d5c), hex(0xffec8a)};
    std::array<Colour, 256> table;
    for (std::size_t index = 0; index < table.size(); ++index) {
        const double place = double(index * (stops.size() - 1)) / table.size();
        const auto stop = std::size_t(place);
        table[index] = blend(stops[stop], stops[stop + 1], place - double(stop));
    }
    return table;
}();

}  // namespace

Colour ramp(double fraction) { return ramp_table[std::size_t(255 * clamp(fraction, 0.0, 1.0))]; }

Colour distinct(std::size_t index) {
    constexpr std::array colours{hex(0xffa552), hex(0x54a8f7), hex(0x62d48c), hex(0xf56c7c), hex(0xb58cf5),
                                 hex(0xf7dd63), hex(0x52d6d9), hex(0xf59ad0), hex(0xb5d95e), hex(0xdfe3ea)};
    return colours[index % colours.size()];
}

}  // namespace carom::render

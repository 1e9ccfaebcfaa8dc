#include "io/src/units.hpp"

#include <algorithm>
#include <numbers>

#include "io/src/words.hpp"

namespace carom {
namespace {

struct Unit {
    std::string_view si_unit;
    /// Separated by spaces, with the usual one first. A compound unit also stands for its form with "per" or with a
    /// negative power, as "m/s" does for "m per s" and "m s^-1".
    std::string_view spellings;
    UnitScale scale{};
};

// The micro sign has two codes in Unicode, and a third in the code page that Windows uses in western Europe.
constexpr auto known_units = std::to_array<Unit>({
    {"m", "m metre metres meter meters"},
    {"m", "cm centimetre centimetres centimeter centimeters", {1, 100}},
    {"m", "mm millimetre millimetres millimeter millimeters", {1, 1e3}},
    {"m", "um \u00b5m \u03bcm \xb5m micron microns micrometre micrometres micrometer micrometers", {1, 1e6}},
    {"m", "nm", {1, 1e9}},
    {"m", "km", {1e3, 1}},
    {"m", "in inch inches", {254, 1e4}},
    {"m", "ft feet", {3048, 1e4}},
    {"m/s", "m/s m/sec mps"},
    {"m/s", "cm/s cm/sec", {1, 100}},
    {"m/s", "mm/s mm/sec", {1, 1e3}},
    {"m/s", "um/s \u00b5m/s \u03bcm/s \xb5m/s", {1, 1e6}},
    {"m/s", "km/s", {1e3, 1}},
    {"m/s", "km/h kph", {10, 36}},
    {"m/s", "in/s", {254, 1e4}},
    {"m/s", "ft/s", {3048, 1e4}},
    {"rad/s", "rad/s rad/sec 1/s"},
    {"rad/s", "deg/s \u00b0/s \xb0/s", {std::numbers::pi, 180}},
    {"rad/s", "rpm rev/min", {std::numbers::pi, 30}},
    {"kg", "kg kilogram kilograms"},
    {"kg", "g gram grams", {1, 1e3}},
    {"kg", "mg", {1, 1e6}},
    {"kg", "ug \u00b5g \u03bcg \xb5g", {1, 1e9}},
    {"kg", "lb lbs", {45'359'237, 1e8}},
    {"kg/m3", "kg/m3 kg/m\u00b3 kg/m\xb3"},
    {"kg/m3", "g/cm3 g/cm\u00b3 g/cm\xb3 g/cc g/ml", {1e3, 1}},
    {"kg/m3", "t/m3 t/m\u00b3 t/m\xb3", {1e3, 1}},
    {"s", "s sec second seconds"},
    {"s", "ms", {1, 1e3}},
});

/// Whether `text`, in lower case, is a way to write one of the spellings in the table above.
bool spells_unit(std::string_view text, std::string_view spelling) {
    std::string plain(text);
    std::erase_if(plain, [](char letter) { return std::string_view(" _/^*.-").find(letter) != std::string::npos; });
    const std::size_t slash = spelling.find('/');
    if (slash == std::string_view::npos) return plain == spelling;
    const std::string above(spelling.substr(0, slash)), below(spelling.substr(slash + 1));
    if (!text.starts_with(above)) return false;  // Or "m/ms" would pass for "mm/s".
    return plain == above + below || plain == above + "per" + below || plain == above + below + "1";
}

}  // namespace

std::optional<UnitScale> scale_to(std::string_view si_unit, std::string_view spelling) {
    if (spelling == "Mg") return std::nullopt;  // A megagram, or a milligram in a heading with capital initials.
    const std::string text = lowered(spelling);
    for (const Unit& unit : known_units) {
        for (Words spellings(unit.spellings); unit.si_unit == si_unit && !spellings.done();) {
            if (spells_unit(text, spellings.next())) return unit.scale;
        }
    }
    return std::nullopt;
}

std::string units_like(std::string_view si_unit) {
    std::string list;
    for (const Unit& unit : known_units) {
        if (unit.si_unit == si_unit) list.append(list.empty() ? "" : ", ").append(Words(unit.spellings).next());
    }
    return list;
}

}  // namespace carom

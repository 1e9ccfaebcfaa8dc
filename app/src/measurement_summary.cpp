#include "app/src/measurement_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace carom::app {

std::string measurements_as_text(const Series& series, std::size_t indent) {
    const std::vector<double> values = series.overall();
    std::size_t width = 0;
    for (const Quantity& quantity : series.quantities()) width = std::max(width, quantity.name.size());
    std::string text;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const auto& [name, unit] = series.quantities()[index];
        if (std::isnan(values[index])) continue;
        text += fmt::format("{:<{}}{:<{}}  {:.7g}{}{}\n", text.empty() ? "measured" : "", indent, name, width,
                            values[index] + 0.0, unit.empty() ? "" : " ", unit);
    }
    return text;
}

nlohmann::ordered_json measurements_as_json(const Series& series) {
    auto measured = nlohmann::ordered_json::object();
    for (std::size_t index = 0; const double value : series.overall())
        measured[series.quantities()[index++].name] = value;
    return measured;
}

}  // namespace carom::app

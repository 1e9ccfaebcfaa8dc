#include "app/src/results.hpp"

#include <algorithm>
#include <cmath>

#include "carom/run/surface_map.hpp"
#include "carom/run/xyz_frame.hpp"

namespace carom::app {
namespace {

void check_result_options(const ResultOptions& options, const Scene& scene) {
    const auto is_map = [](const Measurement& measurement) { return measurement.kind == Measurement::Kind::map; };
    if (!options.measurements.empty() && scene.measurements.empty())
        throw InputError({scene.file.string()}, "--measurements needs a [[measurements]] table in the scene");
    if (!options.maps.empty() && std::ranges::none_of(scene.measurements, is_map))
        throw InputError({scene.file.string()}, "--maps needs a [[measurements]] table with kind = \"map\"");
    if (!options.export_interval) return;
    if (!(*options.export_interval > 0)) throw Error("--export-interval must be greater than 0");
    if (options.vtk.empty() && options.xyz.empty()) throw Error("--export-interval needs --vtk or --xyz");
}

}  // namespace

void ResultOptions::declare(std::vector<Option>& options) {
    options.insert(
        options.end(),
        {{"--measurements", &measurements, "Write the scene's measurements as a time series", "F.csv"},
         {"--maps", &maps, "Write each mapped triangle's hits, load and wear at the end", "F.csv"},
         {"--vtk", &vtk, "Write particles, contacts and colliders with their maps, for ParaView", "F.pvd"},
         {"--xyz", &xyz, "Write the particles as extended XYZ, for OVITO and ASE", "F.xyz"},
         {"--export-interval", &export_interval, "Simulated seconds between those frames; default 24 steps", "T"}});
}

Results::Results(const ResultOptions& options, const Run& run)
    : series_(run.scene(), run.world()), frame_steps_(sample_steps(run.scene())) {
    check_result_options(options, run.scene());
    if (options.export_interval)
        frame_steps_ = std::max<std::uint64_t>(steps_in(*options.export_interval, run.world().settings().dt), 1);
    if (!options.measurements.empty()) {
        std::vector<CsvColumn> columns{{"time"}};
        for (const Quantity& quantity : series_.quantities()) columns.push_back({quantity.name});
        table_.emplace(table_file_.emplace(options.measurements), columns, Workers(1));
    }
    if (!options.maps.empty()) maps_file_.emplace(options.maps);
    if (!options.xyz.empty()) xyz_file_.emplace(options.xyz);
    if (!options.vtk.empty()) vtk_.emplace(options.vtk);
    write_row(run.world());
    write_frame(run.world());
}

std::uint64_t Results::next_step() const {
    const std::uint64_t frame = vtk_ || xyz_file_ ? (last_frame_ / frame_steps_ + 1) * frame_steps_ : endless;
    return series_.quantities().empty() ? frame : std::min(frame, series_.next_step());
}

void Results::observe(const World& world) {
    if (world.steps() == series_.next_step()) write_row(world);
    if (world.steps() % frame_steps_ == 0) write_frame(world);
}

void Results::write_row(const World& world) {
    const std::vector<double> values = series_.take_row(world);
    if (!table_) return;
    table_->write(1, [&](std::size_t /*row*/, CsvText& text) {
        text.number(world.time());
        for (const double value : values) std::isnan(value) ? text.text("") : text.number(value + 0.0);
    });
}

void Results::write_frame(const World& world) {
    if (vtk_) vtk_->add_frame(world);
    if (xyz_file_) write_xyz_frame(*xyz_file_, world);
    last_frame_ = world.steps();
}

void Results::finish(const World& world, OutputGroup& group) {
    if (series_.last_step() != world.steps()) write_row(world);
    if (last_frame_ != world.steps()) write_frame(world);
    if (maps_file_) write_maps(*maps_file_, world);
    for (std::optional<OutputFile>* file : {&maps_file_, &table_file_, &xyz_file_}) {
        if (*file) group.add(**file);
    }
    if (vtk_) vtk_->finish(group);
}

}  // namespace carom::app

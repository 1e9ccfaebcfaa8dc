#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/src/command.hpp"
#include "carom/io/csv_writer.hpp"
#include "carom/run/meter.hpp"
#include "carom/run/run.hpp"
#include "carom/run/vtk_series.hpp"

// What `run` and `replay` write every so many steps: measurements, maps and frames for other programs.
namespace carom::app {

struct ResultOptions {
    std::string measurements, maps, vtk, xyz;
    std::optional<double> export_interval;

    void declare(std::vector<Option>& options);
};

[[nodiscard]] inline bool is_stdout(const std::optional<OutputFile>& file) {
    return file && file->is_standard_output();
}

/// Opens the files at once. They take their places only with the group that `finish` adds them to.
class Results {
public:
    Results(const ResultOptions& options, const Run& run);

    /// The run must not pass this step without a call of `observe`.
    [[nodiscard]] std::uint64_t next_step() const;
    void observe(const World& world);
    void finish(const World& world, OutputGroup& group);

    [[nodiscard]] const Series& series() const { return series_; }
    [[nodiscard]] bool use_stdout() const {
        return is_stdout(table_file_) || is_stdout(maps_file_) || is_stdout(xyz_file_);
    }

private:
    void write_row(const World& world);
    void write_frame(const World& world);

    Series series_;
    std::optional<OutputFile> table_file_, maps_file_, xyz_file_;
    std::optional<CsvWriter> table_;
    std::optional<VtkSeries> vtk_;
    std::uint64_t frame_steps_, last_frame_ = 0;
};

}  // namespace carom::app

// Carries the samples of a split run's shares from process to process, and joins them into its measurements.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "python/src/run_binding.hpp"

namespace carom::python {
namespace {

/// The members of a `MeterSample`, in a form that Python can pickle. Every worker has the same release of carom, so the
/// lists can travel as their bytes.
using PackedSample = std::tuple<std::uint64_t, ParticleId, nb::bytes, nb::bytes, nb::bytes, nb::bytes>;

template <typename Item>
nb::bytes packed(const std::vector<Item>& items) {
    static_assert(std::is_trivially_copyable_v<Item>);
    return nb::bytes(static_cast<const void*>(items.data()), items.size() * sizeof(Item));
}

template <typename Item>
std::vector<Item> unpacked(const nb::bytes& bytes) {
    std::vector<Item> items(bytes.size() / sizeof(Item));
    if (!items.empty()) std::memcpy(static_cast<void*>(items.data()), bytes.data(), items.size() * sizeof(Item));
    return items;
}

MeterSample unpacked_sample(const PackedSample& sample) {
    const auto& [step, next_id, measurements, among, worn, faces] = sample;
    return {step,
            next_id,
            unpacked<MeterSample::Sums>(measurements),
            unpacked<double>(among),
            unpacked<MeterSample::Worn>(worn),
            unpacked<MeterSample::Face>(faces)};
}

std::vector<PackedSample> samples_of(const RunBinding& binding) {
    std::vector<PackedSample> samples;
    for (const auto& [step, next_id, measurements, among, worn, faces] : binding.samples())
        samples.emplace_back(step, next_id, packed(measurements), packed(among), packed(worn), packed(faces));
    return samples;
}

/// Gives the rows of the measurements, and each quantity over the whole run. The share that ran longest comes first.
/// One that stopped sooner had no particles left, so its last sample holds for the rest of the run.
std::pair<Bytes, std::vector<std::pair<std::string, double>>> join_samples(
    const Scene& scene, const std::vector<std::vector<PackedSample>>& shares) {
    const auto joined = [&](std::size_t row) {
        MeterSample sum = unpacked_sample(shares.at(0).at(row));
        for (const std::vector<PackedSample>& share : std::span(shares).subspan(1))
            sum += unpacked_sample(share.at(std::min(row, share.size() - 1)));
        return sum;
    };
    Series series(scene, joined(0));
    std::vector<double> cells;
    for (std::size_t row = 0; row < shares[0].size(); ++row) {
        const MeterSample sample = joined(row);
        const std::vector<double> values = series.take_row(sample);
        cells.push_back(double(sample.step) * scene.settings.dt);
        cells.insert(cells.end(), values.begin(), values.end());
    }
    return {hand_over(std::move(cells)), named_overall(series)};
}

}  // namespace

void bind_samples(nb::module_& module) {
    module.def("samples_of", samples_of);
    module.def("join_samples", join_samples);
}

}  // namespace carom::python

#include "carom/sim/cuda/ledger.hpp"

namespace carom::engine::cuda {

LedgerView Ledger::open(Executor& executor, const Books& books) {
    maps_.clear();
    if (books.empty()) return {};
    const std::vector<Account>& accounts = books.accounts().colliders;
    copies_ = std::uint32_t(256 / accounts.size() + 1);
    maps_.push_back(accounts.size() * copies_ * LedgerView::account_size);
    for (const Account& account : accounts)
        maps_.push_back(maps_.back() + account.triangles.size() * LedgerView::triangle_size);
    if (sums_.capacity() < maps_.back()) {
        sums_.reserve(executor, maps_.back());
        discard(executor);
    }

    LedgerView view{.sums = sums_.data(), .copies = copies_, .tariff = books.tariff()};
    layout_.send(executor, [&](Parcel& parcel) {
        view.pages = parcel.add(books.pages()).data();
        view.maps = parcel.add<std::size_t>(maps_).data();
    });
    return view;
}

void Ledger::discard(Executor& executor) {
    if (sums_.capacity() > 0) executor.clear(sums_.data(), sums_.capacity() * sizeof(Fixed));
}

void Ledger::collect(Executor& executor, Books& books) {
    if (maps_.empty()) return;
    const std::size_t size = maps_.back();
    const CollectJob job{sums_.data(), {entries_.reserve(executor, size), size, entry_count_.reserve(executor, 1)}};
    executor.clear(job.entries.count, sizeof *job.entries.count);
    executor.launch(job, size);
    std::vector<CollectJob::Entry> entries;
    entries_.append_to(executor, entries, executor.read(job.entries.count));

    for (const auto& [place, amount] : entries) {
        if (place < maps_[0]) {
            books.sums(place / LedgerView::account_size / copies_)[place % LedgerView::account_size] += amount;
            continue;
        }
        const auto account = std::size_t(std::ranges::upper_bound(maps_, place) - maps_.begin() - 1);
        const std::size_t within = place - maps_[account];
        books.map(account)[within / LedgerView::triangle_size][within % LedgerView::triangle_size] += amount;
    }
}

}  // namespace carom::engine::cuda

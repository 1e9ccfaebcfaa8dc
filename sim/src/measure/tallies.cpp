#include "sim/src/measure/tallies.hpp"

#include <algorithm>
#include <bit>

#include "carom/sim/error.hpp"

namespace carom::engine {

Books::Books(const Accounts& accounts, std::span<const Collider> colliders)
    : layout_(std::make_shared<Layout>(Layout::holders_among(colliders))), map_(layout_->triangles) {
    for (const Account& account : accounts) enter(account);
}

void Books::suit(std::span<const Collider> colliders) {
    if (Layout::holders_among(colliders) != layout_->holders) *this = Books(accounts(), colliders);
}

/// A map is dropped if its collider now has another number of triangles.
void Books::enter(const Account& account) {
    const Page* page = layout_->page(account.collider);
    if (page == nullptr) return;
    const bool keeps_map = layout_->holders[page->account].triangles == account.triangles;
    const std::size_t places = entry::size + std::size_t{account.triangles} * triangle_entry::size;
    double bulk = 0;
    for (const auto& [place, amount] : account.terms) {
        bulk += abs(amount);
        if (place >= places || !(bulk < 0x1p250)) throw Error("the snapshot's tallies are damaged");
        if (place < entry::size) {
            sheets_[page->account][place].add(amount);
        } else if (keeps_map) {
            const auto within = std::uint32_t(place - entry::size);
            map_.add(page->first_triangle + within / triangle_entry::size, within % triangle_entry::size, amount);
        }
    }
}

Accounts Books::accounts() const {
    Accounts accounts;
    for (const Layout::Holder& holder : layout_->holders) {
        Account account{holder.collider, holder.triangles};
        const ExactTally* sums = find(holder.collider);
        for (std::uint32_t place = 0; sums != nullptr && place < entry::size; ++place)
            (*sums)[place].visit_terms([&](double term) { account.terms.push_back({place, term}); });
        const std::uint32_t first = layout_->pages[holder.collider].first_triangle;
        for (std::uint32_t index = 0; index < holder.triangles; ++index)
            map_.append_terms(first + index, entry::size + index * triangle_entry::size, account.terms);
        account.terms.shrink_to_fit();
        if (!account.terms.empty()) accounts.push_back(std::move(account));
    }
    return accounts;
}

const ExactTally* Books::find(ColliderId id) const {
    const Page* page = layout_->page(id);
    return page != nullptr ? sheets_.find(page->account) : nullptr;
}

std::vector<ColliderId> Books::entered_among(std::span<const ColliderId> ids) const {
    std::vector<ColliderId> entered;
    // Lookups in order are cheap beside the steps of a binary search, so they are given a lead.
    if (ids.size() <= sheets_.all().size() * 4 * std::bit_width(ids.size())) {
        std::ranges::copy_if(ids, std::back_inserter(entered), [&](ColliderId id) { return find(id) != nullptr; });
        return entered;
    }
    for (const auto& sheet : sheets_.all()) {
        const ColliderId id = layout_->holders[sheet.account].collider;
        if (std::ranges::binary_search(ids, id)) entered.push_back(id);
    }
    std::ranges::sort(entered);
    return entered;
}

std::vector<TriangleTally> Books::triangle_tallies(ColliderId id, const Shape& shape) const {
    std::vector<TriangleTally> tallies(mappable_triangles(shape));
    const Page* page = layout_->page(id);
    if (page == nullptr || layout_->holders[page->account].triangles != tallies.size()) return tallies;
    for (std::uint32_t triangle = page->first_triangle; TriangleTally & tally : tallies) tally = map_.tally(triangle++);
    return tallies;
}

}  // namespace carom::engine

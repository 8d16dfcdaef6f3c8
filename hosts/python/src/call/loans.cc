#include "hosts/python/src/call/loans.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// Work that has failed has ended. Its error stays with the queue, for whoever waits next.
bool TicketHasEnded(const Lane& lane, DavitTicket ticket) {
  try {
    return Ticket(lane.queue().handle(), ticket).is_complete();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Loans& Loans::Get() {
  static Loans& only = *std::make_unique<Loans>().release();
  return only;
}

Loans::Borrower& Loans::BorrowerUntil(const Mark& until) {
  if (borrowers_.empty()) is_collector_asleep_ = true;
  const auto found = std::ranges::find(borrowers_, until.lane, &Borrower::lane);
  Borrower& borrower =
      found != borrowers_.end() ? *found : borrowers_.emplace_back(Borrower{until.lane});
  borrower.newest = std::max(borrower.newest, until.number);
  return borrower;
}

Loan& Loans::FindOrInsert(Borrower& borrower, Loan loan) {
  PyObject* const key = loan.array.ptr();
  // An array that has moved its memory gets a second loan.
  if (const auto found = borrower.loans.find(key);
      found != borrower.loans.end() && found->second.address == loan.address) {
    return found->second;
  }
  ++new_loans_;
  new_bytes_ += loan.bytes;
  return borrower.loans.emplace(key, std::move(loan))->second;
}

void Loans::Add(const Mark& until, Loan loan) {
  Loan& held = FindOrInsert(BorrowerUntil(until), std::move(loan));
  held.ticket = std::max(held.ticket, until.number);
}

void Loans::AddOperands(const Mark& until, std::span<const Operand> operands) {
  Borrower& borrower = BorrowerUntil(until);
  if (std::exchange(recent_lane_, until.lane.get()) != until.lane.get()) recent_.clear();
  if (recent_.size() < operands.size()) recent_.resize(operands.size());
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    const Operand& operand = operands[slot];
    if (operand.place != Operand::Place::kCuda) continue;
    Loan*& loan = recent_[slot];
    if (loan == nullptr || !loan->array.is(operand.object) || loan->address != operand.address) {
      loan = &FindOrInsert(borrower,
                           {operand.object, operand.capsule, operand.address, operand.bytes});
    }
    loan->ticket = std::max(loan->ticket, until.number);
  }
}

void Loans::WakeCollector() {
  if (!std::exchange(is_collector_asleep_, false)) return;
  try {
    Imported("davit._collector", "wake")();
  } catch (const nb::python_error&) {
    is_collector_asleep_ = true;
    throw;
  }
}

// A GPU that is kept busy has never ended the newest ticket, but soon ends one asked about before.
DavitTicket Loans::EndedTicketOf(Borrower& borrower) {
  if (borrower.asked != 0 && !TicketHasEnded(*borrower.lane, borrower.asked)) return 0;
  const DavitTicket ended = std::exchange(borrower.asked, borrower.newest);
  return TicketHasEnded(*borrower.lane, borrower.newest) ? borrower.newest : ended;
}

// Dropping an array may run any Python code, so the caller does that once the tables are in order.
void Loans::Release(const Lane* lane, DavitTicket ended, std::vector<Loan>& released) {
  recent_.clear();
  for (Borrower& borrower : borrowers_) {
    if (borrower.lane.get() != lane) continue;
    for (auto loan = borrower.loans.begin(); loan != borrower.loans.end();) {
      if (loan->second.ticket > ended) {
        ++loan;
        continue;
      }
      released.push_back(std::move(loan->second));
      loan = borrower.loans.erase(loan);
    }
  }
}

bool Loans::Collect() {
  new_loans_ = 0;
  new_bytes_ = 0;
  {
    std::vector<std::shared_ptr<Lane>> lanes;
    std::vector<Loan> released;
    for (Borrower& borrower : borrowers_) {
      lanes.push_back(borrower.lane);
      Release(borrower.lane.get(), EndedTicketOf(borrower), released);
    }
    std::erase_if(borrowers_, [](const Borrower& borrower) { return borrower.loans.empty(); });
  }
  return !borrowers_.empty();
}

bool Loans::CollectIfWorthwhile() {
  bool are_all_in_use = !borrowers_.empty();
  for (Borrower& borrower : borrowers_) {
    const DavitTicket seen = std::exchange(borrower.seen, borrower.newest);
    are_all_in_use &= std::ranges::all_of(borrower.loans, [&](const auto& entry) {
      const Loan& loan = entry.second;
      return loan.ticket > seen && !loan.capsule.is_valid() && Py_REFCNT(loan.array.ptr()) > 1;
    });
  }
  return are_all_in_use || Collect();
}

void Loans::Trim(uint64_t most_bytes) {
  Collect();
  std::vector<Mark> surplus;
  for (const Borrower& borrower : borrowers_) {
    std::vector<std::pair<DavitTicket, uint64_t>> orphans;
    for (const auto& [array, loan] : borrower.loans) {
      if (Py_REFCNT(array) == 1) orphans.emplace_back(loan.ticket, loan.bytes);
    }
    std::ranges::sort(orphans, std::greater());
    uint64_t bytes = 0;
    const auto last = std::ranges::find_if(
        orphans, [&](const auto& orphan) { return (bytes += orphan.second) > most_bytes; });
    if (last != orphans.end()) surplus.push_back({borrower.lane, last->first});
  }
  for (const Mark& mark : surplus) {
    mark.Wait();
    std::vector<Loan> released;
    Release(mark.lane.get(), mark.number, released);
  }
}

void Loans::Forget() {
  recent_.clear();
  std::ignore = std::make_unique<std::vector<Borrower>>(std::exchange(borrowers_, {})).release();
}

}  // namespace davit::python

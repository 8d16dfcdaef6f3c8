// Keeps arrays alive until the queued work that uses them has ended.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_LOANS_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_LOANS_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "hosts/python/src/call/operand.h"
#include "hosts/python/src/lane.h"

namespace davit::python {

namespace nb = nanobind;

struct Loan {
  nb::object array{};
  nb::object capsule{};  // Where the array alone may not keep the memory.
  uint64_t address = 0;
  uint64_t bytes = 0;
  DavitTicket ticket = 0;
};

// Asking a GPU what has ended costs half a launch, so a launch on arrays that are lent already
// only moves their tickets. A thread of davit._collector collects the loans that have ended, and so
// does a caller that takes out many. Everything here needs the GIL.
class Loans {
 public:
  static Loans& Get();

  void Add(const Mark& until, Loan loan);
  // Lends those of a launch's arrays that are another library's.
  void AddOperands(const Mark& until, std::span<const Operand> operands);
  // Call once all of a launch's loans are added, since it runs Python code that Ctrl-C may end.
  void WakeCollector();

  // Call after Add. Waits for older work while the arrays that nobody else holds exceed
  // `most_bytes`: a host that runs ahead of its GPU would otherwise fill it with temporaries.
  void Limit(uint64_t most_bytes) {
    if (new_loans_ >= kLoansPerCollection || new_bytes_ >= most_bytes / 8) Trim(most_bytes);
  }

  // Ends the loans whose work has ended. Gives whether any is left.
  bool Collect();
  // The same for the collector. A question makes a queue record events for a while, so this asks
  // none while launches keep renewing every loan and their callers still hold every array.
  bool CollectIfWorthwhile();

  // For the child of a fork, which can neither ask about its parent's work nor free its arrays.
  void Forget();

 private:
  static constexpr uint64_t kLoansPerCollection = 1024;

  struct Borrower {
    std::shared_ptr<Lane> lane;
    std::unordered_multimap<PyObject*, Loan> loans{};
    DavitTicket newest = 0;
    DavitTicket asked = 0;  // The oldest ticket that was found to be running.
    DavitTicket seen = 0;   // `newest` when the collector last came by.
  };

  static_assert(std::is_nothrow_move_constructible_v<Borrower>, "loans must keep their addresses");

  static DavitTicket EndedTicketOf(Borrower& borrower);
  Borrower& BorrowerUntil(const Mark& until);
  Loan& FindOrInsert(Borrower& borrower, Loan loan);
  void Release(const Lane* lane, DavitTicket ended, std::vector<Loan>& released);
  void Trim(uint64_t most_bytes);

  std::vector<Borrower> borrowers_;
  // By slot, the last launch's loans, which the next is likely to renew. All are of `recent_lane_`.
  std::vector<Loan*> recent_;
  const Lane* recent_lane_ = nullptr;
  bool is_collector_asleep_ = false;
  uint64_t new_loans_ = 0;
  uint64_t new_bytes_ = 0;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_LOANS_H_

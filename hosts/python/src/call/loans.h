// Keeps arrays alive until the queued work that uses them has ended.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_LOANS_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_LOANS_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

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
  // Call once all of a launch's loans are added, since it runs Python code that Ctrl-C may end.
  void WakeCollector();

  // Call after Add. Waits for older work while the arrays that nobody else holds exceed
  // `most_bytes`: a host that runs ahead of its GPU would otherwise fill it with temporaries.
  void Limit(uint64_t most_bytes) {
    if (new_loans_ >= kLoansPerCollection || new_bytes_ >= most_bytes / 8) Trim(most_bytes);
  }

  // Ends the loans whose work has ended. Gives whether any is left.
  bool Collect();

  // For the child of a fork, which can neither ask about its parent's work nor free its arrays.
  void Forget();

 private:
  static constexpr uint64_t kLoansPerCollection = 1024;

  struct Borrower {
    std::shared_ptr<Lane> lane;
    std::unordered_multimap<PyObject*, Loan> loans{};
    DavitTicket newest = 0;
    DavitTicket asked = 0;  // The oldest ticket that was found to be running.
  };

  static DavitTicket EndedTicketOf(Borrower& borrower);
  Borrower& BorrowerOf(const std::shared_ptr<Lane>& lane);
  void Release(const Lane* lane, DavitTicket ended, std::vector<Loan>& released);
  void Trim(uint64_t most_bytes);

  std::vector<Borrower> borrowers_;
  bool is_collector_asleep_ = false;
  uint64_t new_loans_ = 0;
  uint64_t new_bytes_ = 0;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_LOANS_H_

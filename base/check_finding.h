// A checker's finding that owns its strings, for both sides of the ABI. See davit/abi_check.h for
// each field.

#ifndef DAVIT_BASE_CHECK_FINDING_H_
#define DAVIT_BASE_CHECK_FINDING_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "davit/abi_check.h"

namespace davit {

struct OwnedFinding {
  struct Site {
    std::string file;
    uint32_t line = 0;
    std::string source;
    std::string instruction;
    std::string action;
    std::array<uint32_t, 3> workgroup = {};
    std::array<uint32_t, 3> invocation = {};
  };

  // `raw` may be of another version's size, and its strings may be null.
  static OwnedFinding From(const DavitCheckFinding* raw);
  // Lends it to `sink` as the ABI describes it.
  void Deliver(void (*sink)(void* context, const DavitCheckFinding* finding), void* context,
               const char* json = "") const;

  std::string kind;
  std::string kernel;
  std::string message;
  std::string text;
  std::string space;
  std::string variable;
  std::optional<int64_t> index;
  uint64_t count = 0;
  std::vector<Site> sites;
};

}  // namespace davit

#endif  // DAVIT_BASE_CHECK_FINDING_H_

// A backend's share of the disk cache.

#ifndef DAVIT_BACKENDS_COMMON_STORED_CODE_H_
#define DAVIT_BACKENDS_COMMON_STORED_CODE_H_

#include <initializer_list>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/common/counter.h"
#include "base/disk/store.h"
#include "base/fingerprint.h"

namespace davit::backend {

// The cache as one device uses it.
struct CodeStore {
  explicit CodeStore(disk::Store opened) : store(std::move(opened)) {}

  const disk::Store store;
  Counter hits;
  Counter misses;
  Counter writes;
  Counter failed_writes;
};

// The entries of one program in this build of the plugin. Each holds a form of it, under a name
// that covers whatever else the bytes depend on, such as the architecture and the variant. An
// executable may keep a copy, for the forms that it compiles later.
class StoredCode {
 public:
  StoredCode() : StoredCode(std::make_shared<CodeStore>(disk::Store()), {}) {}
  StoredCode(std::shared_ptr<CodeStore> disk, const Fingerprint& program)
      : disk_(std::move(disk)), program_(program) {}

  bool enabled() const { return disk_->store.enabled(); }

  // Offers each of the forms that is there, in order, until `accept` takes one.
  bool Load(std::initializer_list<absl::string_view> forms,
            absl::FunctionRef<bool(absl::string_view bytes)> accept) const;
  // Only warming reports the error.
  absl::Status Save(absl::string_view form, absl::string_view bytes) const;

 private:
  Fingerprint KeyOf(absl::string_view form) const;

  std::shared_ptr<CodeStore> disk_;
  Fingerprint program_;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_STORED_CODE_H_

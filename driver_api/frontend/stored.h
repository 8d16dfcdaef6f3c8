// libdavit's share of the disk cache: what glslang, the validator and reflection found.

#ifndef DAVIT_DRIVER_API_FRONTEND_STORED_H_
#define DAVIT_DRIVER_API_FRONTEND_STORED_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/disk/store.h"
#include "base/encoding.h"
#include "base/fingerprint.h"
#include "base/status.h"
#include "compiler/interface.h"

namespace davit {

DAVIT_ENCODE_FIELDS(compiler::Summary::Constant, id, name, scalar_type, default_bits);
DAVIT_ENCODE_FIELDS(compiler::Summary, entry_points, constants);
DAVIT_ENCODE_FIELDS(compiler::Interface::Binding, name, aliases, origin, set, binding, array_index,
                    uniform, declared_write_only, access, scalar_type, alignment, element_size,
                    fixed_bytes);
DAVIT_ENCODE_FIELDS(compiler::Interface::Parameter, name, scalar_type, offset, count, stride);
DAVIT_ENCODE_FIELDS(compiler::Interface::WorkgroupVariable, name, scalar_type, element_size, bytes);
DAVIT_ENCODE_FIELDS(compiler::Interface, entry_point, bindings, unsized_arrays, parameters,
                    parameter_bytes, workgroup_variables, workgroup_size, workgroup_size_ids,
                    capabilities);

}  // namespace davit

namespace davit::driver {

// For the whole process, since programs belong to no device. See davit_cache.h.
struct FrontEndCounters {
  std::atomic<uint64_t> source_compiles = 0;
  std::atomic<uint64_t> validations = 0;
  std::atomic<uint64_t> reflections = 0;
  std::atomic<uint64_t> disk_hits = 0;
  std::atomic<uint64_t> disk_misses = 0;
  std::atomic<uint64_t> disk_writes = 0;
};

FrontEndCounters& FrontEndCounts();

// The place on disk of one stage's result for one input.
class StoredResult {
 public:
  // Fails only if the cache's settings are bad. `input` covers all that the result follows from,
  // but for the builds of libdavit, glslang and SPIRV-Tools.
  static absl::StatusOr<StoredResult> For(absl::string_view stage, const Fingerprint& input);

  bool Load(absl::FunctionRef<bool(absl::string_view)> accept) const;
  void Save(absl::string_view bytes) const;

 private:
  StoredResult(disk::Store store, const Fingerprint& key) : store_(std::move(store)), key_(key) {}

  disk::Store store_;
  Fingerprint key_;
};

template <typename T>
absl::StatusOr<T> LoadOrCompute(absl::string_view stage, const Fingerprint& input,
                                absl::FunctionRef<absl::StatusOr<T>()> compute) {
  DAVIT_ASSIGN_OR_RETURN(const StoredResult stored, StoredResult::For(stage, input));
  T value;
  if (stored.Load([&](absl::string_view bytes) { return Decode(bytes, value); })) return value;
  DAVIT_ASSIGN_OR_RETURN(value, compute());
  stored.Save(Encode(value));
  return value;
}

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_STORED_H_

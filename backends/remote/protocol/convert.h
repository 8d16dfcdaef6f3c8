// The ABI's descriptors as messages, and back.
//
// Encode takes what libdavit has checked or made, with every field present. Decode takes any
// message: each pointer that it gives is valid for its count, into the message or the arena, and no
// string is null. Whether the values make sense is for libdavit to judge.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_CONVERT_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_CONVERT_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "davit/abi.h"
#include "davit/error.hpp"
#include "remote.pb.h"

namespace davit::remote {

// Holds the arrays of decoded descriptors.
class Arena {
 public:
  // Zeroed; or null, for none.
  template <typename T>
  T* Array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (count == 0) return nullptr;
    T* const array = static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_value_construct_n(array, count);
    return array;
  }

  template <typename T>
  T* Keep(const T& value) {
    return &(*Array<T>(1) = value);
  }

 private:
  std::byte first_[1024];
  std::pmr::monotonic_buffer_resource memory_{first_, sizeof(first_)};
};

// Gives the id of a handle, which is not null.
using IdOf = uint64_t (*)(const void* handle);

// Gives the handle of an id, which is not zero; or throws.
class Resolver {
 public:
  virtual DavitBuffer FindBuffer(uint64_t id) = 0;
  virtual DavitPipeline FindPipeline(uint64_t id) = 0;
  virtual DavitList FindList(uint64_t id) = 0;
  virtual DavitWait FindTicket(uint64_t queue, uint64_t ticket) = 0;

 protected:
  ~Resolver() = default;
};

// Bytes by their SHA-256.
using Programs = std::map<std::string, DavitBytes>;

// Errors. A code that is no DavitCode, or is DAVIT_OK, becomes kUnknown.
void Encode(const Error& error, wire::Failure& message);
Error Decode(const wire::Failure& message);

// Devices. The caller sets a request's own `backend`, `device`, `queue` or `list`.
void Encode(const DavitDeviceInfo& info, wire::DeviceInfo& message);
DavitDeviceInfo Decode(const wire::DeviceInfo& message, Arena& arena);
void Encode(const DavitDeviceDesc& desc, wire::OpenDevice& message);
DavitDeviceDesc Decode(const wire::OpenDevice& message, Arena& arena);
void Encode(const DavitCounter& counter, wire::Counter& message);
DavitCounter Decode(const wire::Counter& message);
void Encode(const DavitMemoryBudget& budget, wire::MemoryBudget& message);
DavitMemoryBudget Decode(const wire::MemoryBudget& message);
void Encode(const DavitCheckFinding& finding, wire::CheckFinding& message);
DavitCheckFinding Decode(const wire::CheckFinding& message, Arena& arena);

// Pipelines. Encode adds what it names to `programs`, and attaches nothing. Decode throws unless
// `programs` has all that ProgramsOf gives, at those sizes. Both leave `sibling` to the caller.
void Encode(const DavitPipelineDesc& desc, wire::PipelineDesc& message, Programs& programs);
std::vector<const wire::Program*> ProgramsOf(const wire::PipelineDesc& message);  // None is empty.
DavitPipelineDesc Decode(const wire::PipelineDesc& message, const Programs& programs, Arena& arena);
void Encode(const DavitPipelineInfo& info, wire::PipelineInfo& message);
DavitPipelineInfo Decode(const wire::PipelineInfo& message);
void Encode(const DavitCompileDesc& desc, wire::Compile& message, Programs& programs);
void Encode(const DavitReportDesc& desc, wire::Compile& message, Programs& programs);
DavitCompileDesc DecodeCompileDesc(const wire::Compile& message, const Programs& programs,
                                   Arena& arena);
DavitReportDesc DecodeReportDesc(const wire::Compile& message, const Programs& programs,
                                 Arena& arena);
void Encode(const DavitReport& report, wire::Report& message);
DavitReport Decode(const wire::Report& message, Arena& arena);

// Work.
void Encode(const DavitLaunchPlan& launch, wire::LaunchPlan& message);
DavitLaunchPlan Decode(const wire::LaunchPlan& message, Arena& arena);
void Encode(const DavitBufferRange& range, wire::BufferRange& message, IdOf id_of);
DavitBufferRange Decode(const wire::BufferRange& message, Resolver& resolver);
void Encode(const DavitSubmission& submission, wire::Submit& message, IdOf id_of);
DavitSubmission Decode(const wire::Submit& message, Resolver& resolver, Arena& arena);
void Encode(const DavitListDesc& desc, wire::PrepareList& message, IdOf id_of);
DavitListDesc Decode(const wire::PrepareList& message, Resolver& resolver, Arena& arena);
void Encode(const DavitListUpdate& update, wire::ListUpdate& message, IdOf id_of);
std::span<DavitListUpdate> Decode(const wire::UpdateList& message, Resolver& resolver,
                                  Arena& arena);

struct DecodedBatch {
  std::span<DavitDispatch> items;
  // Those of all items, in the payloads' order. The items point into them, and the caller sets
  // each `data`.
  std::span<DavitBytes> inputs;
  std::span<DavitMutableBytes> outputs;
  uint64_t input_bytes = 0;  // Decode throws if either would reach 2^61.
  uint64_t output_bytes = 0;
};

void Encode(const DavitDispatch& item, wire::DispatchItem& message, IdOf id_of);
DecodedBatch Decode(const wire::Dispatch& message, Resolver& resolver, Arena& arena);

// An element of an array that has a stride.
template <typename T>
const T& ElementAt(const T* array, uint32_t stride, size_t index) {
  return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(array) + index * stride);
}

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_CONVERT_H_

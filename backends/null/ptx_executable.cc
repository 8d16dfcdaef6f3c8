#include "backends/null/ptx_executable.h"

#include <cstring>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/types/span.h"
#include "backends/null/buffer.h"
#include "backends/null/checker/ptx/checked_kernel.h"
#include "backends/null/checker/ptx/checked_launch.h"
#include "backends/null/checker/written.h"
#include "backends/null/executor/allocation.h"
#include "base/abi_bridge.h"
#include "base/checked.h"
#include "base/status.h"
#include "native/ptx/reader.h"

namespace davit::null {
namespace {

uint64_t AddressOf(std::span<std::byte> bytes) { return reinterpret_cast<uint64_t>(bytes.data()); }

// A launch reaches its bindings, and by their addresses the device's live buffers, which it holds
// until it ends.
class LaunchMemory final : public native::GlobalMemory {
 public:
  explicit LaunchMemory(const Launch& launch) : launch_(launch) {}

  std::optional<native::Allocation> Find(uint64_t address, uint64_t bytes) override {
    for (const std::span<std::byte> binding : launch_.buffers) {
      const HeldRange range = {.start = AddressOf(binding), .size = binding.size()};
      if (range.Covers(address, bytes)) return native::Allocation{range.start, binding};
    }
    const std::optional<HeldRange> range = launch_.addresses->Find(address, bytes);
    if (!range) return std::nullopt;
    const absl::MutexLock lock(&mutex_);
    held_.insert(range->owner);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return native::Allocation{range->start,
                              {reinterpret_cast<std::byte*>(range->start), range->size}};
  }

 private:
  const Launch& launch_;
  absl::Mutex mutex_;
  absl::flat_hash_set<std::shared_ptr<const void>> held_ ABSL_GUARDED_BY(mutex_);
};

// Never DAVIT_ABORTED, as on a GPU: that would say that the device is lost, and this one is not.
absl::StatusCode CodeOfFault(native::Fault::Kind kind) {
  switch (kind) {
    case native::Fault::Kind::kIllegalAddress:
    case native::Fault::Kind::kMisaligned:
      return absl::StatusCode::kOutOfRange;
    case native::Fault::Kind::kStackOverflow:
    case native::Fault::Kind::kOutOfMemory:
      return absl::StatusCode::kResourceExhausted;
    default:
      return absl::StatusCode::kFailedPrecondition;
  }
}

// Most messages start with a line of the pipeline's own file, and need not name it twice.
absl::Status AboutProgram(absl::string_view name, const absl::Status& status) {
  const auto is_followed_by = [&](absl::string_view next) {
    return absl::StartsWith(status.message(), absl::StrCat(name, next));
  };
  return is_followed_by(":") || is_followed_by(" (") ? status : At(name, status);
}

absl::StatusOr<native::LinkedProgram::Part> ReadPart(DavitBytes code, absl::string_view name) {
  DAVIT_ASSIGN_OR_RETURN(native::Module module,
                         native::ReadPtx({static_cast<const char*>(code.data), code.size}, name));
  return native::LinkedProgram::Part{std::make_shared<const native::Module>(std::move(module)),
                                     std::string(name)};
}

absl::StatusOr<std::shared_ptr<const native::DecodedKernel>> LinkAndDecode(
    const backend::Program& program, bool is_observed) {
  const DavitKernel& kernel = program.kernel;
  std::vector<native::LinkedProgram::Part> parts;
  DAVIT_ASSIGN_OR_RETURN(parts.emplace_back(), ReadPart(kernel.code, program.name()));
  for (const DavitModule& link : absl::MakeConstSpan(kernel.links, kernel.link_count)) {
    DAVIT_ASSIGN_OR_RETURN(parts.emplace_back(), ReadPart(link.code, OrEmpty(link.name)));
  }
  DAVIT_ASSIGN_OR_RETURN(auto linked, native::LinkedProgram::Link(std::move(parts)));
  return native::DecodedKernel::Decode(std::move(linked), OrEmpty(kernel.entry_point), is_observed);
}

}  // namespace

struct PtxExecutable::Storage {
  explicit Storage(Allocation memory) : allocation(std::move(memory)) {}

  Allocation allocation;
  std::optional<check::TrackedMemory> heap;  // For a checker.
};

absl::StatusOr<std::shared_ptr<PtxExecutable>> PtxExecutable::Compile(
    const backend::Program& program, std::shared_ptr<check::Session> session) {
  auto decoded = LinkAndDecode(program, /*is_observed=*/session != nullptr);
  if (!decoded.ok()) return AboutProgram(program.name(), decoded.status());
  const DavitKernel& kernel = program.kernel;
  std::shared_ptr<const check::CheckedPtxKernel> checked;
  if (session != nullptr) {
    checked =
        std::make_shared<const check::CheckedPtxKernel>(program, *decoded, std::move(session));
  }
  return std::make_shared<PtxExecutable>(
      *std::move(decoded), std::vector(kernel.arguments, kernel.arguments + kernel.argument_count),
      (program.flags & DAVIT_PIPELINE_PURE) != 0, std::move(checked));
}

absl::StatusOr<std::shared_ptr<PtxExecutable>> PtxExecutable::WithVariables(
    const PtxExecutable* sibling) const {
  auto copy = std::make_shared<PtxExecutable>(kernel_, arguments_, pure_, checked_);
  if (sibling != nullptr) {
    copy->storage_ = sibling->storage_;
    copy->variables_ = sibling->variables_;
  } else if (const uint64_t bytes = kernel_->program().data_bytes(); bytes != 0) {
    DAVIT_ASSIGN_OR_RETURN(Allocation allocation,
                           AllocateBuffer(SaturatingAdd(bytes, native::kDataAlignment)));
    auto storage = std::make_shared<Storage>(std::move(allocation));
    const uint64_t start = AddressOf(storage->allocation.bytes());
    copy->variables_ =
        storage->allocation.bytes().subspan(RoundUp(start, native::kDataAlignment) - start, bytes);
    if (const std::optional<uint64_t> heap = kernel_->program().heap_offset(); heap && checked_) {
      storage->heap.emplace(copy->variables_.subspan(*heap), /*written=*/true);
    }
    copy->storage_ = std::move(storage);
    kernel_->program().Initialize(copy->variables_, AddressOf(copy->variables_));
  }
  return copy;
}

absl::StatusOr<std::shared_ptr<backend::Buffer>> PtxExecutable::FindVariable(
    absl::string_view symbol, std::shared_ptr<AddressBook> book) const {
  const std::optional<native::LinkedProgram::Place> place = kernel_->program().FindVariable(symbol);
  if (!place) return absl::NotFoundError(absl::StrCat("there is no variable \"", symbol, "\""));
  const DavitMemory memory = place->is_managed ? DAVIT_MEMORY_MANAGED : DAVIT_MEMORY_DEVICE;
  return Buffer::Listed(std::make_shared<Buffer>(memory, AddressOf(variables_) + place->offset,
                                                 place->bytes, storage_),
                        std::move(book));
}

std::vector<std::byte> PtxExecutable::PackArguments(const Launch& launch) const {
  std::vector<std::byte> block(kernel_->argument_bytes());
  for (const DavitArgument& argument : arguments_) {
    if (argument.kind == DAVIT_ARGUMENT_BINDING) {
      const std::span<std::byte> binding = launch.buffers[argument.source];
      const uint64_t address = binding.empty() ? 0 : AddressOf(binding);
      std::memcpy(&block[argument.offset], &address, sizeof(address));
    } else if (argument.kind == DAVIT_ARGUMENT_PARAMETER && argument.bytes != 0) {
      std::memcpy(&block[argument.offset], &launch.parameters[argument.source], argument.bytes);
    }
  }
  return block;
}

absl::Status PtxExecutable::Run(absl::string_view name, const Launch& launch,
                                Helpers helpers) const {
  const std::vector<std::byte> arguments = PackArguments(launch);
  LaunchMemory memory(launch);
  const auto axis = [&](size_t index) { return static_cast<uint32_t>(launch.grid[index]); };
  const native::GridLaunch grid = {.grid = {axis(0), axis(1), axis(2)},
                                   .block = launch.workgroup_size,
                                   .dynamic_shared_bytes = launch.dynamic_shared_bytes,
                                   .cooperative = launch.cooperative,
                                   .arguments = arguments,
                                   .data = {AddressOf(variables_), variables_},
                                   .memory = &memory,
                                   .threads = &helpers.pool,
                                   .priority = helpers.priority};
  std::optional<native::Fault> fault;
  if (checked_ == nullptr) {
    fault = native::RunGrid(*kernel_, grid);
  } else {
    DAVIT_ASSIGN_OR_RETURN(fault, check::RunCheckedGrid(*checked_, name, grid, launch.buffers));
  }
  return fault ? AboutProgram(name, {CodeOfFault(fault->kind), fault->message}) : absl::OkStatus();
}

}  // namespace davit::null

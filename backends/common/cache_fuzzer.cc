// Reads any bytes as an entry of the disk cache. An input's first byte picks a reader, and the rest
// is the whole file or, as if its checksum had been repaired, one kind of payload.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/cuda/image.h"
#include "backends/null/executor/lowering.h"
#include "base/disk/entry.h"
#include "base/encoding.h"
#include "base/fingerprint.h"
#include "compiler/interface.h"
#include "compiler/ir/binary.h"
#include "driver_api/frontend/source.h"
#include "driver_api/frontend/spirv_fuzzer.h"
#include "driver_api/frontend/stored.h"
#include "driver_api/frontend/translation_cache.h"
#include "tools/fuzzing/target.h"

namespace davit::fuzz {
namespace {

enum class Stored : uint8_t { kFile, kSummary, kTranslation, kInterface, kIr, kImage, kCount };

constexpr Fingerprint kEntryKey = {1, 2};

bool ReadsFile(absl::string_view file) {
  const std::optional<absl::string_view> payload = disk::OpenEntry(file, kEntryKey);
  Require(!payload || disk::SealEntry(kEntryKey, *payload) == file, "only whole entries open");
  return payload.has_value();
}

template <typename... Values>
bool ReadsValues(absl::string_view payload, Values... values) {
  if (!Decode(payload, values...)) return false;
  const std::string written = Encode(values...);
  Require(Decode(written, values...) && Encode(values...) == written, "values read back the same");
  return true;
}

// The null backend takes an entry only once it has made steps of it.
bool ReadsIr(absl::string_view payload) {
  const absl::StatusOr<ir::Module> module = ir::FromBinary(payload);
  if (!module.ok()) return false;
  const std::string written = ir::ToBinary(*module);
  const absl::StatusOr<ir::Module> again = ir::FromBinary(written);
  Require(again.ok() && ir::ToBinary(*again) == written, "IR reads back the same");
  return null::LowerToSteps(*module).ok();
}

bool ReadsImage(absl::string_view payload) {
  const std::optional<cuda::Image> image = cuda::DecodeImage(payload);
  if (!image) return false;
  const std::string written = cuda::EncodeImage(*image);
  const std::optional<cuda::Image> again = cuda::DecodeImage(written);
  Require(again && cuda::EncodeImage(*again) == written, "an image reads back the same");
  return !image->outline || ir::FromBinary(image->outline->module).ok();
}

bool RunCache(std::string_view input) {
  if (input.empty()) return false;
  const absl::string_view rest(input.data() + 1, input.size() - 1);
  const std::string sealed = disk::SealEntry(kEntryKey, rest);
  Require(disk::OpenEntry(sealed, kEntryKey) == rest, "a sealed entry opens");
  // The decoders get the input itself, where a read past the end is seen.
  constexpr auto kKinds = static_cast<uint8_t>(Stored::kCount);
  switch (static_cast<Stored>(static_cast<uint8_t>(input[0]) % kKinds)) {
    case Stored::kFile:
      return ReadsFile(rest);
    case Stored::kSummary:
      return ReadsValues(rest, compiler::Summary());
    case Stored::kTranslation:
      return ReadsValues(rest, std::vector<driver::IncludeSearch>(), std::vector<uint32_t>(),
                         compiler::Summary());
    case Stored::kInterface:
      return ReadsValues(rest, compiler::Interface());
    case Stored::kIr:
      return ReadsIr(rest);
    default:
      return ReadsImage(rest);
  }
}

Inputs CacheSeeds(const Folders& folders) {
  Inputs seeds;
  const auto add = [&](Stored kind, const std::string& bytes) {
    seeds.push_back(static_cast<char>(kind) + bytes);
  };
  add(Stored::kFile, disk::SealEntry(kEntryKey, "payload"));
  // Small kernels show as much of each format as large ones, and are much quicker to read.
  constexpr size_t kLargestKernel = 4096;
  for (const std::string& spirv : SpirvTarget().seeds(folders)) {
    if (spirv.size() > kLargestKernel) continue;
    const absl::StatusOr<CompiledInput> compiled = CompileInput(spirv);
    if (!compiled.ok()) continue;
    std::vector<uint32_t> start(8);
    std::memcpy(start.data(), spirv.data(), start.size() * sizeof(uint32_t));
    const std::vector<driver::IncludeSearch> searches = {{"a.h", true, "a.comp", kEntryKey}};
    add(Stored::kSummary, Encode(compiled->summary));
    add(Stored::kTranslation, Encode(searches, start, compiled->summary));
    add(Stored::kInterface, Encode(compiled->interface));
    add(Stored::kIr, ir::ToBinary(compiled->module));
    const auto assemble = [](const std::string&) -> absl::StatusOr<std::string> { return "cubin"; };
    const absl::StatusOr<cuda::Image> image =
        cuda::CompileImage(compiled->module, 90, ptx::kAllAssumptions, assemble);
    if (image.ok()) add(Stored::kImage, cuda::EncodeImage(*image));
  }
  return seeds;
}

}  // namespace

Target CacheTarget() { return {"cache", RunCache, CacheSeeds}; }

}  // namespace davit::fuzz

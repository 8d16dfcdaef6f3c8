// davit run

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <filesystem>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "davit/davit.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/data/binding_data.h"
#include "tools/davit/data/npy.h"
#include "tools/davit/data/output_file.h"
#include "tools/davit/data/values.h"
#include "tools/davit/errors.h"
#include "tools/davit/json.h"
#include "tools/davit/kernel.h"
#include "tools/davit/run/checking.h"
#include "tools/davit/run/guesses.h"
#include "tools/davit/run/rounds.h"
#include "tools/davit/run/setup.h"
#include "tools/davit/run/slots.h"
#include "tools/davit/run/variables.h"

namespace davit::cli {
namespace {

// The options of `run` that mean the same for any kernel.
struct RunRequest {
  ExtentRequest extent{};
  uint64_t repeat = 1;
  OutputCache output_cache = OutputCache::kAuto;
  std::optional<CheckOptions> check{};
};

OutputCache ParseCacheMode(const std::string& text) {
  if (text == "auto") return OutputCache::kAuto;
  if (text == "off") return OutputCache::kOff;
  if (text == "verify") return OutputCache::kVerify;
  throw UsageError("--output-cache " + text + ": choose auto, off or verify");
}

RunRequest ParseRequest(const RunArguments& arguments) {
  RunRequest request = {.repeat = ParseCount(arguments.repeat, "--repeat " + arguments.repeat),
                        .output_cache = ParseCacheMode(arguments.output_cache)};
  if (request.repeat == 0) throw UsageError("--repeat 0: it must be 1 or more");
  request.extent = ParseExtentRequest(arguments);
  request.check = ParseCheckOptions(arguments);
  return request;
}

// `inputs` are the layouts of all the .npy inputs.
NpyLayout LayoutOf(const Slot& output, const std::vector<NpyLayout>& inputs) {
  const Binding& binding = output.binding;
  const uint64_t size = output.output_data.bytes().size();
  if (output.input_layout) return OutputLayout(binding, size, &*output.input_layout, inputs);
  // A native kernel's structs are taken to be the records of an input, if they are as large.
  for (const NpyLayout& input : inputs) {
    if (output.is_pointer && binding.scalar_type == ScalarType::kMixed && input.dtype.is_record &&
        input.dtype.item_bytes == binding.element_size) {
      return {input.dtype, {size / binding.element_size}};
    }
  }
  return OutputLayout(binding, size, nullptr, inputs);
}

// The files named by --out and --findings.
class Destinations {
 public:
  // The slots must outlive it.
  void Add(const std::vector<Slot>& slots, const RunArguments& arguments) {
    for (const Slot& slot : slots) {
      if (!slot.output) continue;
      CheckSparesKernel(arguments.kernel, slot.output->value, slot.output->context);
      Add(&slot, *slot.output, arguments.stats);
    }
  }

  // Null without --findings.
  OutputFile* AddFindings(const RunArguments& arguments) {
    if (!arguments.findings) return nullptr;
    const Assignment output = {.value = *arguments.findings,
                               .context = "--findings " + *arguments.findings};
    CheckSparesKernel(arguments.kernel, output.value, output.context);
    const Assignments given(arguments);
    for (const Assignment& input : given.inputs) {
      std::error_code absent;
      if (output.value == "-" || !std::filesystem::is_regular_file(input.value, absent) ||
          !std::filesystem::equivalent(input.value, output.value, absent)) {
        continue;
      }
      throw UsageError(
          absl::StrFormat("%s: %s reads that file; name another", output.context, input.context));
    }
    Add(nullptr, output, arguments.stats);
    return &entries_.back().file;
  }

  void Write(const std::vector<Slot>& slots, const std::function<void()>& print_report) {
    std::vector<NpyLayout> layouts;
    for (const Slot& slot : slots) {
      if (slot.input_layout) layouts.push_back(*slot.input_layout);
    }
    std::vector<OutputFile::Contents> contents;
    for (Entry& entry : entries_) {
      contents.push_back({&entry.file, "", {}});
      if (entry.slot == nullptr) continue;
      const Slot& slot = *entry.slot;
      contents.back().data = slot.output_data.bytes();
      if (!HasNpyExtension(entry.argument.value)) continue;
      contents.back().header = EncodeNpyHeader(LayoutOf(slot, layouts));
    }
    OutputFile::WriteAll(contents, print_report);
  }

 private:
  struct Entry {
    Entry(const Slot* source, const Assignment& output)
        : slot(source), argument(output), file(output.value) {}

    const Slot* slot;  // Null for the findings, of which a run that succeeds has none.
    Assignment argument;
    OutputFile file;
  };

  void Add(const Slot* slot, const Assignment& output, bool prints_stats) {
    const OutputFile& file = entries_.emplace_back(slot, output).file;
    if (prints_stats && file.CollidesWithStandardOutput()) {
      throw UsageError(output.context + ": --stats prints to the same place; name another file");
    }
    for (size_t i = 0; i + 1 < entries_.size(); ++i) {
      if (!file.Collides(entries_[i].file)) continue;
      throw UsageError(absl::StrFormat("%s: %s names the same file; give each output its own",
                                       output.context, entries_[i].argument.context));
    }
  }

  std::deque<Entry> entries_;
};

// Opens `device` only for a kernel that cannot be judged without it.
Kernel LoadKernelToRun(const RunArguments& arguments, const RunRequest& request,
                       std::optional<Device>& device) {
  if (NeedsNvrtc(arguments.kernel)) device = OpenDeviceToRun(arguments.backend, request.check);
  Kernel kernel = device ? LoadKernelOn(*device, arguments.kernel) : LoadKernel(arguments.kernel);
  PrintWarnings(kernel);
  if (kernel.program.format() == Format::kCubin) {
    if (!device) device = OpenDeviceToRun(arguments.backend, request.check);
    // No other option matters on a device that runs no cubin, and libdavit says what to do.
    if (!device->has("cubin")) device->create_pipeline(kernel.program, kernel.options);
  }
  return kernel;
}

void DispatchSlots(const Pipeline& pipeline, const LaunchPlan& launch,
                   const std::vector<Slot>& slots, const Variables& variables, uint64_t repeat) {
  std::vector<Bytes> inputs;
  std::vector<MutableBytes> outputs;
  for (const Slot& slot : slots) {
    if (takes_input(slot.binding.role)) inputs.emplace_back(slot.input_data.bytes());
    if (gives_output(slot.binding.role)) outputs.emplace_back(slot.output_data.bytes());
  }
  for (uint64_t round = 0; round < repeat; ++round) {
    variables.Write();
    try {
      dispatch_into(pipeline, launch, inputs, outputs);
    } catch (const Error& error) {
      // A stray access loses a GPU, and is out of range on null.
      if (error.code() != Code::kOutOfRange && !absl::StrContains(error.what(), "ILLEGAL_ADDRESS"))
        throw;
      throw Failure(error.what() + DescribeGuessedSizes(launch, slots));
    }
  }
}

}  // namespace

void RunCommand(const RunArguments& arguments) {
  // The quick checks come first, so that a slip is not reported only after gigabytes are read.
  const RunRequest request = ParseRequest(arguments);
  std::optional<Device> early;
  Setup setup(LoadKernelToRun(arguments, request, early), arguments);
  setup.kernel.options.output_cache = request.output_cache;
  Destinations destinations;
  destinations.Add(setup.slots, arguments);
  destinations.Add(setup.variables.slots(), arguments);
  OutputFile* const findings = destinations.AddFindings(arguments);
  const Device device =
      early ? std::move(*early) : OpenDeviceToRun(arguments.backend, request.check);
  const Pipeline pipeline = CreatePipeline(device, setup);

  ReadInputs(setup.slots, request.extent.count);
  setup.variables.Open(device, pipeline);
  SizeLaunchAndOutputs(request.extent, device.info(), setup);
  try {
    DispatchSlots(pipeline, setup.launch, setup.slots, setup.variables, request.repeat);
  } catch (const std::exception&) {
    if (request.check)
      FailOnFindings(device, findings, DescribeGuessedSizes(setup.launch, setup.slots));
    throw;
  }
  setup.variables.Read();
  NoteUnfinishedRounds(setup.launch, setup.slots);

  // Writing is the last step that can fail, so a failed run has changed no file.
  destinations.Write(setup.slots, [&] {
    if (!arguments.stats) return;
    PrintCountersJson(device.counters());
    if (!std::cout.flush()) ThrowFileError("standard output", "cannot write it");
  });
  const auto is_written = [](const Slot& slot) { return slot.binding.writes; };
  // A native kernel that writes nothing is run for what it prints or asserts.
  if (arguments.outputs.empty() && !arguments.stats && !arguments.check &&
      (!setup.kernel.program.is_native() || std::ranges::any_of(setup.slots, is_written))) {
    PrintNote("the kernel ran, but no --out NAME=FILE keeps a result");
  }
}

}  // namespace davit::cli

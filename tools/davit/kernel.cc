#include "tools/davit/kernel.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "davit/davit.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/data/values.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

// The constants set so far, each with the argument that set it.
class ConstantValues {
 public:
  explicit ConstantValues(Program program) : program_(std::move(program)) {}

  void Set(const Assignment& assignment) {
    const Constant& constant = Find(assignment);
    const Scalar value =
        ParseValues(assignment.value, constant.scalar_type, 1, assignment.context).front();
    const Entry& entry =
        entries_.try_emplace(constant.id, Entry{value, assignment.context}).first->second;
    if (entry.value.to_bits(constant.scalar_type) != value.to_bits(constant.scalar_type)) {
      throw UsageError(absl::StrFormat("%s: constant %d is already set to %s by %s",
                                       assignment.context, constant.id, entry.value.to_string(),
                                       entry.context));
    }
  }

  std::vector<Setting> settings() const {
    std::vector<Setting> all;
    all.reserve(entries_.size());
    for (const auto& [id, entry] : entries_) all.emplace_back(id, entry.value);
    return all;
  }

 private:
  struct Entry {
    Scalar value;
    std::string context;
  };

  const Constant& Find(const Assignment& assignment) const {
    try {
      return program_.constant(assignment.name);
    } catch (const Error& error) {
      throw UsageError(absl::StrCat(assignment.context, ": ", error.what()));
    }
  }

  Program program_;
  std::map<uint32_t, Entry> entries_;
};

void Respecialize(const ConstantValues& constants, Kernel& kernel) {
  kernel.options.constants = constants.settings();
  kernel.plan = reflect(kernel.program, kernel.options);
}

void SetWorkgroupSize(const std::string& text, ConstantValues& constants, Kernel& kernel) {
  const std::string context = "--block " + text;
  const std::array<uint64_t, 3> block = ParseExtent(text, context);
  for (size_t axis = 0; axis < block.size(); ++axis) {
    if (block[axis] == 0) throw UsageError(context + ": a workgroup is at least 1 along each axis");
    if (const std::optional<uint32_t> id = kernel.plan.workgroup_size_ids[axis]) {
      constants.Set({absl::StrCat(*id), absl::StrCat(block[axis]), context});
    }
  }
  Respecialize(constants, kernel);
  for (size_t axis = 0; axis < block.size(); ++axis) {
    if (block[axis] == kernel.plan.workgroup_size[axis]) continue;
    throw UsageError(
        absl::StrFormat("%1$s: the kernel fixes its workgroup size along %2$c, and has %3$s; to "
                        "let --block set it, "
                        "declare layout(local_size_%2$c_id = ID) in",
                        context, "xyz"[axis], absl::StrJoin(kernel.plan.workgroup_size, ",")));
  }
}

}  // namespace

Kernel LoadKernel(const KernelArguments& arguments) {
  const std::vector<Assignment> assignments = ParseAssignments("--spec", arguments.constants);
  Kernel kernel = {
      Program::from_file(arguments.path, {.entry_point = arguments.entry,
                                          .defines = arguments.defines,
                                          .include_folders = arguments.include_folders}),
      {.entry_point = arguments.entry,
       .unchecked = arguments.unchecked,
       .fast_math = arguments.fast_math},
      {}};
  ConstantValues constants(kernel.program);
  for (const Assignment& assignment : assignments) constants.Set(assignment);
  Respecialize(constants, kernel);
  if (arguments.block) SetWorkgroupSize(*arguments.block, constants, kernel);
  return kernel;
}

void CheckSparesKernel(const KernelArguments& kernel, const std::string& output,
                       const std::string& context) {
  std::error_code absent;
  if (std::filesystem::equivalent(kernel.path, output, absent)) {
    throw UsageError(context + ": that is the kernel itself; name another file");
  }
}

}  // namespace davit::cli

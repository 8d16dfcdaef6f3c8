// Checks PTX that a test has written.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_TESTING_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_TESTING_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/test_launch.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/ptx_executable.h"
#include "base/check_finding.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "gtest/gtest.h"
#include "native/executor/testing.h"

namespace davit::null::check {

class CheckedPtx : public ::testing::Test {
 protected:
  // Runs native::KernelAround(body), with a word of the buffer for each thread. There is also
  // `tile`, of 256 words in shared memory; %r3 is the address of the thread's own, and %r9 is zero.
  //
  // Gives the kind of each finding, and for each of its sites the letter of the line's label, such
  // as "race ba" for lines that end in `//b` and `//a`.
  std::string Check(absl::string_view body, uint32_t threads = 1, uint32_t blocks = 1,
                    absl::string_view declarations = "") {
    const std::string text = absl::StrCat(
        ".version 8.8 .target sm_90 .address_size 64 .shared .align 16 .b32 tile[256];\n",
        native::KernelAround(
            absl::StrCat("mov.u32 %r9, 0; mov.u32 %r3, tile; mad.lo.u32 %r3, %r0, 4, %r3;\n", body,
                         "\n"),
            absl::StrCat(declarations, "\n")));
    const auto session = std::make_shared<Session>(options_);
    words_.assign(size_t{threads} * blocks, 0);
    const absl::Status status = Run(text, session, threads, blocks);
    findings_ = session->TakeFindings();
    peak_bytes_ = CounterOf(*session, "check_peak_bytes");
    if (findings_.empty()) return std::string(status.message());
    EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
    const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
    std::string summary;
    for (const OwnedFinding& finding : findings_) {
      absl::StrAppend(&summary, summary.empty() ? "" : ", ", finding.kind, " ");
      for (const OwnedFinding::Site& site : finding.sites) {
        const absl::string_view line = site.file == "k.ptx" ? lines.at(site.line - 1) : "";
        summary += line.size() >= 3 && line.substr(line.size() - 3, 2) == "//" ? line.back() : '?';
      }
    }
    return summary;
  }

  Options options_;
  std::vector<uint32_t> words_;
  std::vector<OwnedFinding> findings_;
  uint64_t peak_bytes_ = 0;

 private:
  absl::Status Run(const std::string& text, const std::shared_ptr<Session>& session,
                   uint32_t threads, uint32_t blocks) {
    const DavitArgument argument = {DAVIT_ARGUMENT_BINDING, 0, 0, sizeof(uint64_t)};
    DavitBinding binding = {};
    binding.name = "words";
    backend::Program program;
    program.plan.bindings = &binding;
    program.plan.binding_count = 1;
    program.kernel.code = {text.data(), text.size()};
    program.kernel.name = "k.ptx";
    program.kernel.entry_point = "k";
    program.kernel.arguments = &argument;
    program.kernel.argument_count = 1;
    DAVIT_ASSIGN_OR_RETURN(const auto compiled, PtxExecutable::Compile(program, session));
    DAVIT_ASSIGN_OR_RETURN(const auto instance, compiled->WithVariables(nullptr));
    const std::span<std::byte> buffer = std::as_writable_bytes(std::span(words_));
    const AddressBook addresses;
    ThreadPool pool(1, "test");
    return instance->Run("k.ptx",
                         {.grid = {blocks, 1, 1},
                          .buffers = {&buffer, 1},
                          .workgroup_size = {threads, 1, 1},
                          .addresses = &addresses},
                         pool);
  }
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_TESTING_H_

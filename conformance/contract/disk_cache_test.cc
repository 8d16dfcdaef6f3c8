// The disk cache. A new device stands for a new process: it has nothing in memory, and reads the
// cache's settings as it opens.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "conformance/amber/temporary_folder.h"
#include "conformance/contract/fixture.h"
#include "conformance/intended_faults.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class DiskCaching : public Contract {
 protected:
  void SetUp() override {
    Need(DAVIT_CAP_SPIRV);
    Need(DAVIT_CAP_DISK_CACHE);
    if (EveryDeviceChecks()) Skip("needs a device that does not check");
    unsetenv("DAVIT_CACHE_BYTES");
    UseFolder(scratch_.path() / "cache");
  }

  // As the rest of the suite has them.
  void TearDown() override {
    setenv("DAVIT_CACHE_DIR", "off", 1);
    unsetenv("DAVIT_CACHE_BYTES");
  }

  void UseFolder(const std::filesystem::path& folder) {
    setenv("DAVIT_CACHE_DIR", folder.c_str(), 1);
    Reopen({});
  }

  // Whether a new device had to compile the affine kernel, which must work either way.
  bool Compiles(uint32_t extra, PipelineOptions options = {}) {
    Reopen({});
    options.constants = {{"kExtra", extra}};
    EXPECT_EQ(OutputOf(Build("affine", options), AffineLaunch(2, 2, 1), {Words{3, 4}}),
              (Words{7 + extra, 9 + extra}));
    EXPECT_EQ(Counter("pipeline_compiles") + Counter("disk_cache_hits"), 1U);
    return Counter("pipeline_compiles") == 1;
  }

  // Writes a kernel that gives the VALUE of the header "value.h".
  std::filesystem::path WriteKernel(const std::string& folder) const {
    scratch_.Write(folder + "/value.comp", R"(#version 450
      #include "value.h"
      layout(binding = 0) buffer B { uint word; };
      void main() { word = VALUE; })");
    return scratch_.path() / folder / "value.comp";
  }

  void WriteHeader(const std::string& folder, const std::string& value) const {
    scratch_.Write(folder + "/value.h", "#define VALUE " + value + "\n");
  }

  uint32_t ValueOf(const std::filesystem::path& kernel, const ProgramOptions& options = {}) {
    Reopen({});
    return OutputOf(device_.create_pipeline(Program::from_file(kernel, options)), {.grid = {1}})[0];
  }

  static uint64_t SourceCompiles() { return program_counters().at("source_compiles"); }

  amber::TemporaryFolder scratch_;
};

TEST_F(DiskCaching, ANewDeviceLoadsWhatAnotherCompiled) {
  EXPECT_TRUE(Compiles(1));
  EXPECT_EQ(Counter("disk_cache_misses"), 1U);
  EXPECT_EQ(Counter("disk_cache_writes"), 1U);
  EXPECT_FALSE(Compiles(1));
  EXPECT_EQ(Counter("disk_cache_misses") + Counter("disk_cache_writes"), 0U);
  Build("affine", {.constants = {{"kExtra", 1}}});
  EXPECT_EQ(Counter("disk_cache_hits"), 1U);
}

TEST_F(DiskCaching, ConstantsAndOptionsArePartOfTheKey) {
  Need(DAVIT_CAP_UNCHECKED);
  Need(DAVIT_CAP_FAST_MATH);
  for (const bool first : {true, false}) {
    EXPECT_EQ(Compiles(1), first);
    EXPECT_EQ(Compiles(2), first);
    EXPECT_EQ(Compiles(1, {.unchecked = true}), first);
    EXPECT_EQ(Compiles(1, {.fast_math = true}), first);
  }
}

TEST_F(DiskCaching, ALoadedKernelKeepsItsPlanAndItsPurity) {
  for (const char* name : {"affine", "compact", "reverse", "roles"}) {
    const Pipeline compiled = Build(name);
    Reopen({});
    const Pipeline loaded = Build(name);
    EXPECT_EQ(Counter("pipeline_compiles"), 0U) << name;
    EXPECT_EQ(loaded.caches_outputs(), compiled.caches_outputs()) << name;
    EXPECT_EQ(loaded.static_shared_bytes(), compiled.static_shared_bytes()) << name;
  }
}

// A backend may need other code for these than it compiled at first.
TEST_F(DiskCaching, ALoadedKernelRunsOnOverlappingBindings) {
  Build("affine");
  for (int round = 0; round < 2; ++round) {
    Reopen({});
    const Pipeline affine = Build("affine");
    const Buffer both = Upload(Words{1, 2, 3});
    queue_.run(CommandList().dispatch(affine, AffineLaunch(3, 2, 1), {both, both}));
    EXPECT_EQ(Download(both), (Words{3, 5, 7}));
    EXPECT_EQ(Counter("pipeline_compiles"), 0U);
  }
  EXPECT_EQ(Counter("disk_cache_misses"), 0U);
}

TEST_F(DiskCaching, AChangedHeaderOrDefineIsAnotherKernel) {
  const std::filesystem::path kernel = WriteKernel("src");
  WriteHeader("src", "1");
  const uint64_t before = SourceCompiles();
  EXPECT_EQ(ValueOf(kernel), 1U);
  EXPECT_EQ(ValueOf(kernel), 1U);
  EXPECT_EQ(SourceCompiles(), before + 1);
  const auto written = std::filesystem::last_write_time(scratch_.path() / "src/value.h");
  WriteHeader("src", "2");
  std::filesystem::last_write_time(scratch_.path() / "src/value.h", written);
  EXPECT_EQ(ValueOf(kernel), 2U);
  WriteHeader("src", "GIVEN");
  EXPECT_EQ(ValueOf(kernel, {.defines = {"GIVEN=3"}}), 3U);
  EXPECT_EQ(ValueOf(kernel, {.defines = {"GIVEN=4"}}), 4U);
  std::filesystem::remove(scratch_.path() / "src/value.h");
  EXPECT_THROW(ValueOf(kernel, {.defines = {"GIVEN=4"}}), Error);
}

TEST_F(DiskCaching, AHeaderThatComesToShadowAnotherIsFound) {
  const std::filesystem::path kernel = WriteKernel("src");
  const ProgramOptions options = {
      .include_folders = {scratch_.path() / "first", scratch_.path() / "second"}};
  uint32_t value = 0;
  for (const char* folder : {"second", "first", "src"}) {
    WriteHeader(folder, std::to_string(++value));
    EXPECT_EQ(ValueOf(kernel, options), value);
  }
}

TEST_F(DiskCaching, DamagedEntriesCostOneCompile) {
  using Path = const std::filesystem::path&;
  const std::vector<std::function<void(Path, uint64_t)>> harms = {
      [](Path file, uint64_t) { std::filesystem::resize_file(file, 0); },
      [](Path file, uint64_t size) { std::filesystem::resize_file(file, size / 2); },
      [](Path file, uint64_t size) { std::filesystem::resize_file(file, size + 1); },
      [](Path file, uint64_t size) {
        std::fstream(file).seekp(static_cast<std::streamoff>(size / 2)) << "damage";
      }};
  const std::filesystem::path kernel = WriteKernel("src");
  WriteHeader("src", "5");
  ValueOf(kernel);
  for (const auto& harm : harms) {
    for (const auto& each :
         std::filesystem::recursive_directory_iterator(disk_cache_info().folder)) {
      if (each.is_regular_file()) harm(each.path(), each.file_size());
    }
    for (const uint64_t compiles : {1, 0}) {
      EXPECT_EQ(ValueOf(kernel), 5U);
      EXPECT_EQ(Counter("pipeline_compiles"), compiles);
    }
  }
}

// Permissions do not stop root, but a file in a folder's place does.
TEST_F(DiskCaching, AFolderThatCannotBeWrittenFailsOnlyWarming) {
  scratch_.Write("home", "");
  UseFolder(scratch_.path() / "home/cache");
  EXPECT_TRUE(Compiles(1));
  EXPECT_TRUE(Compiles(1));
  EXPECT_EQ(Counter("disk_cache_writes"), 0U);
  EXPECT_THROW(warm_disk_cache(device_.backend(), KernelNamed("affine")), Error);
}

TEST_F(DiskCaching, ADeviceThatChecksNeitherReadsNorWritesCode) {
  Need(DAVIT_CAP_CHECK);
  EXPECT_TRUE(Compiles(1));
  Reopen({.check = CheckOptions()});
  for (const uint32_t extra : {1, 2}) Build("affine", {.constants = {{"kExtra", extra}}});
  EXPECT_EQ(Counter("pipeline_compiles"), 2U);
  EXPECT_TRUE(Compiles(2));
}

TEST_F(DiskCaching, StaysUnderItsBudget) {
  setenv("DAVIT_CACHE_BYTES", "32KiB", 1);
  for (uint32_t extra = 0; extra < 10; ++extra) {
    EXPECT_TRUE(Compiles(extra));
    EXPECT_LE(disk_cache_info().bytes, 32U << 10);
  }
  EXPECT_FALSE(Compiles(9));
  EXPECT_TRUE(Compiles(0));
}

TEST_F(DiskCaching, ABadBudgetIsRefusedByName) {
  setenv("DAVIT_CACHE_BYTES", "plenty", 1);
  EXPECT_TRUE(Refused([&] { Reopen({}); }, {"DAVIT_CACHE_BYTES", "plenty"}));
  EXPECT_TRUE(Refused([&] { Program::from_file(WriteKernel("src")); }, {"DAVIT_CACHE_BYTES"}));
}

TEST_F(DiskCaching, CanBeClearedAndTurnedOff) {
  EXPECT_TRUE(Compiles(1));
  clear_disk_cache();
  EXPECT_EQ(disk_cache_info().entries, 0U);
  EXPECT_TRUE(Compiles(1));
  UseFolder("off");
  EXPECT_TRUE(Compiles(1));
  EXPECT_EQ(Counter("disk_cache_misses") + Counter("disk_cache_writes"), 0U);
  EXPECT_TRUE(Fails(Code::kFailedPrecondition,
                    [&] { warm_disk_cache(device_.backend(), KernelNamed("affine")); }));
}

TEST_F(DiskCaching, ADeviceFindsWhatWasWarmedForItsArchitecture) {
  warm_disk_cache(device_.backend(), KernelNamed("affine"), device_.info().architecture,
                  {.constants = {{"kExtra", 4}}});
  EXPECT_FALSE(Compiles(4));
  EXPECT_TRUE(Compiles(5));
  EXPECT_TRUE(Refused([&] { warm_disk_cache(device_.backend(), KernelNamed("affine"), "abacus"); },
                      {"abacus"}));
}

TEST_F(DiskCaching, AWarmedKernelServesAPlanWithOtherRoles) {
  warm_disk_cache(device_.backend(), KernelNamed("step"), device_.info().architecture);
  Build("step", {.plan = reflect(KernelNamed("step")).set_role("state", Role::kPersistent)});
  EXPECT_EQ(Counter("pipeline_compiles"), 0U);
}

TEST_F(DiskCaching, AKernelIsFoundAfterItsFilesHaveMoved) {
  for (const char* folder : {"built", "deployed/elsewhere"}) {
    WriteHeader(folder, "6");
    EXPECT_EQ(ValueOf(WriteKernel(folder)), 6U);
  }
  EXPECT_EQ(Counter("pipeline_compiles"), 0U);
}

}  // namespace
}  // namespace davit::conformance

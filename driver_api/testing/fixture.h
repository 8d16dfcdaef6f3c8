// What libdavit's tests share: a plugin that they can change, a scratch folder, and error checks.

#ifndef DAVIT_DRIVER_API_TESTING_FIXTURE_H_
#define DAVIT_DRIVER_API_TESTING_FIXTURE_H_

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/paths.h"

namespace davit::test {

::testing::AssertionResult Fails(Code code, std::string_view words,
                                 const std::function<void()>& call);

// The arguments after `words` are a statement, which must throw `code` with `words` in its message.
#define EXPECT_FAILURE(code, words, ...) \
  EXPECT_TRUE(::davit::test::Fails(::davit::Code::code, words, [&] { __VA_ARGS__; }))
#define EXPECT_INVALID(words, ...) EXPECT_FAILURE(kInvalidArgument, words, __VA_ARGS__)

// For a plugin's function to return. `message` is a literal.
DavitError* PluginError(DavitCode code, const char* message);

// Undoes what it changes in the environment, and removes its folder.
class ScratchTest : public ::testing::Test {
 protected:
  ScratchTest();
  ~ScratchTest() override;

  // Gives the file's path. Makes the folders in `name`.
  std::string Save(const std::string& name, std::string_view contents) const;
  void SetVariable(const std::string& name, const std::string& value);

  std::filesystem::path folder_;

 private:
  std::filesystem::path working_directory_ = std::filesystem::current_path();
  std::map<std::string, std::optional<std::string>> variables_;
};

// kShimPlugin serves `table` and `device`, which start as the example plugin's own.
class ShimTest : public ScratchTest {
 protected:
  ShimTest();

  static Device Open() { return Device::open(kShimPlugin); }
  // y = a * x + y.
  static BindingPlan SaxpyPlan();
  static Pipeline Saxpy(const Device& on, const BindingPlan& plan = SaxpyPlan());
  static LaunchPlan SaxpyLaunch(uint64_t count) {
    return {.element_count = count, .parameters = Parameters::of(2.0F)};
  }
  // Has the plugin take any pipeline, and run none.
  static void AcceptSpirv();
  // The same for prepared lists.
  static void AcceptLists();

  // Static, because a plugin's functions capture nothing.
  static inline DavitApi example;
  static inline DavitApi table;
  static inline DavitDeviceInfo device_info;
  static inline std::vector<const char*> capabilities;
  static inline const DavitApi** served;
};

}  // namespace davit::test

#endif  // DAVIT_DRIVER_API_TESTING_FIXTURE_H_

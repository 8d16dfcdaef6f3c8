// What the end-to-end tests have in common.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_FIXTURE_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_FIXTURE_H_

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/remote/tests/kernels.h"
#include "backends/remote/tests/process.h"
#include "backends/remote/tests/test_server.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::remote {

using Action = std::function<void()>;

std::optional<Error> ErrorOf(const Action& action);

// Whether it throws that code, with every part in its message.
testing::AssertionResult Fails(Code code, const Action& action,
                               const std::vector<std::string>& parts = {});

// Whether a client of that backend gets a right result.
testing::AssertionResult Serves(const std::string& backend);

// The command that runs one role of client_main.cc.
Arguments ClientCommand(const std::string& role, const std::string& backend, uint64_t number = 0);

// Each test starts without any of the client's settings, and has a folder of its own.
class RemoteTest : public testing::Test {
 protected:
  RemoteTest();
  ~RemoteTest() override;

  // Of DAVIT_REMOTE_`name`. Children inherit it. An empty value unsets it.
  static void Set(const std::string& name, const std::string& value);

  std::string PathOf(const std::string& name) const { return folder_ / name; }
  // Gives its path.
  std::string WriteFile(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_FIXTURE_H_

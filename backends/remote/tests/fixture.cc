#include "backends/remote/tests/fixture.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace davit::remote {

std::optional<Error> ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

testing::AssertionResult Fails(Code code, const Action& action,
                               const std::vector<std::string>& parts) {
  const std::optional<Error> error = ErrorOf(action);
  if (!error) return testing::AssertionFailure() << "it succeeded";
  const std::string message = error->what();
  if (error->code() != code) {
    return testing::AssertionFailure()
           << "it gave code " << static_cast<int>(error->code()) << ": " << message;
  }
  for (const std::string& part : parts) {
    if (message.find(part) != std::string::npos) continue;
    return testing::AssertionFailure() << "\"" << part << "\" is not in: " << message;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Serves(const std::string& backend) {
  bool is_right = false;
  const std::optional<Error> error = ErrorOf([&] { is_right = Computes(Device::open(backend)); });
  return testing::AssertionResult(is_right) << (error ? error->what() : "the result is wrong");
}

Arguments ClientCommand(const std::string& role, const std::string& backend, uint64_t number) {
  return {BesideThisProgram("remote_test_client"), role, backend, std::to_string(number)};
}

RemoteTest::RemoteTest() {
  for (const char* name : {"TOKEN", "TOKEN_FILE", "CA", "TIMEOUT", "INSECURE"}) Set(name, "");
  std::string pattern = std::filesystem::temp_directory_path() / "davit-remote-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("could not make " + pattern);
  folder_ = pattern;
}

RemoteTest::~RemoteTest() { std::filesystem::remove_all(folder_); }

void RemoteTest::Set(const std::string& name, const std::string& value) {
  const std::string variable = "DAVIT_REMOTE_" + name;
  if (value.empty()) {
    unsetenv(variable.c_str());
  } else {
    setenv(variable.c_str(), value.c_str(), 1);
  }
}

std::string RemoteTest::WriteFile(const std::string& name, const std::string& text) const {
  std::ofstream(PathOf(name), std::ios::binary) << text;
  return PathOf(name);
}

}  // namespace davit::remote

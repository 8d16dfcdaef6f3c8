#include "driver_api/testing/fixture.h"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace davit::test {
namespace {

void* SymbolOf(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* symbol = handle == nullptr ? nullptr : dlsym(handle, name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return symbol;
}

}  // namespace

::testing::AssertionResult Fails(Code code, std::string_view words,
                                 const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "got code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "it succeeded";
}

DavitError* PluginError(DavitCode code, const char* message) {
  const auto destroy = [](DavitError* error) { const std::unique_ptr<DavitError> owner(error); };
  return std::make_unique<DavitError>(DavitError{sizeof(DavitError), code, message, destroy})
      .release();
}

ScratchTest::ScratchTest() {
  std::string pattern = std::filesystem::temp_directory_path() / "davit-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder_ = pattern;
}

ScratchTest::~ScratchTest() {
  for (const auto& [name, value] : variables_) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  std::error_code ignored;
  std::filesystem::current_path(working_directory_, ignored);
  std::filesystem::remove_all(folder_, ignored);
}

std::string ScratchTest::Save(const std::string& name, std::string_view contents) const {
  const std::filesystem::path path = folder_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

void ScratchTest::SetVariable(const std::string& name, const std::string& value) {
  const char* before = std::getenv(name.c_str());
  variables_.emplace(name, before == nullptr ? std::nullopt : std::optional<std::string>(before));
  setenv(name.c_str(), value.c_str(), 1);
}

ShimTest::ShimTest() {
  example =
      *reinterpret_cast<decltype(&davit_plugin)>(SymbolOf(kExamplePlugin, DAVIT_PLUGIN_SYMBOL))();
  table = example;
  served = static_cast<const DavitApi**>(SymbolOf(kShimPlugin, "davit_shim_table"));
  *served = &table;
  device_info.size = sizeof(device_info);
  check(example.device_info(nullptr, 0, &device_info));
  capabilities = {DAVIT_CAP_BUILTIN_KERNELS};
  table.device_info = [](DavitBackend, uint32_t, DavitDeviceInfo* info) -> DavitError* {
    *info = device_info;
    info->capabilities = capabilities.data();
    info->capability_count = static_cast<uint32_t>(capabilities.size());
    return nullptr;
  };
}

BindingPlan ShimTest::SaxpyPlan() {
  BindingPlan plan{.parameters = {{.name = "a", .scalar_type = ScalarType::kFloat32}},
                   .workgroup_size = {4, 1, 1}};
  plan.add({.name = "x", .role = Role::kInput, .binding = 0, .scalar_type = ScalarType::kFloat32});
  plan.add(
      {.name = "y", .role = Role::kInputOutput, .binding = 1, .scalar_type = ScalarType::kFloat32});
  return plan;
}

Pipeline ShimTest::Saxpy(const Device& on, const BindingPlan& plan) {
  return on.create_pipeline(Program::builtin("saxpy"), {.plan = plan});
}

void ShimTest::AcceptSpirv() {
  capabilities.push_back(DAVIT_CAP_SPIRV);
  table.pipeline_create = [](DavitDevice, const DavitPipelineDesc*,
                             DavitPipeline* pipeline) -> DavitError* {
    *pipeline = reinterpret_cast<DavitPipeline>(&table);
    return nullptr;
  };
  table.dispatch = [](DavitDevice, const DavitDispatch*, uint32_t, uint32_t) -> DavitError* {
    return nullptr;
  };
}

void ShimTest::AcceptLists() {
  capabilities.push_back(DAVIT_CAP_GRAPHS);
  table.list_prepare = [](DavitDevice, const DavitListDesc*, DavitList* list) -> DavitError* {
    *list = reinterpret_cast<DavitList>(&table);
    return nullptr;
  };
  table.list_update = [](DavitList, const DavitListUpdate*, uint32_t, uint32_t) -> DavitError* {
    return nullptr;
  };
  table.list_destroy = [](DavitList) -> DavitError* { return nullptr; };
}

}  // namespace davit::test

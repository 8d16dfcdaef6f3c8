#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

using ::testing::HasSubstr;

class Loader : public ShimTest {
 protected:
  // Gives the folder, in which `name` is then the shim.
  std::string Install(const std::string& subfolder, const std::string& name) const {
    std::filesystem::create_directories(folder_ / subfolder);
    std::filesystem::create_symlink(kShimPlugin,
                                    folder_ / subfolder / ("libdavit_" + name + ".so"));
    return folder_ / subfolder;
  }
};

TEST_F(Loader, TheFirstFolderOnThePathWins) {
  const std::string first = Install("a", "shim");
  SetVariable("DAVIT_PLUGIN_PATH", "/no/such/folder:" + first + ":" + Install("b", "shim"));
  const BackendInfo info = Backend::open("shim").info();
  EXPECT_EQ(info.path, first + "/libdavit_shim.so");
  EXPECT_EQ(info.choice, "");
  std::vector<std::string> paths;
  for (const InstalledBackend& each : Backend::list()) {
    if (each.name == "shim") paths.push_back(each.path);
  }
  EXPECT_THAT(paths, ::testing::ElementsAre(info.path));
}

TEST_F(Loader, TheWorkingDirectoryIsNeverSearched) {
  std::filesystem::current_path(Install("here", "shim"));
  for (const char* path : {"", ":", ".", "../here", "/nowhere::"}) {
    SetVariable("DAVIT_PLUGIN_PATH", path);
    EXPECT_FAILURE(kNotFound, "there is no backend \"shim\"", Backend::open("shim"));
  }
  EXPECT_INVALID("./libdavit_shim.so", Backend::open("libdavit_shim.so"));
  EXPECT_EQ(Backend::open("./libdavit_shim.so").info().name, "example");
}

TEST_F(Loader, DigitsAfterAColonAreAnOrdinalAndAllElseAnAddress) {
  static std::string address;
  table.backend_open = [](const char* given, DavitBackend* backend) {
    address = given;
    return example.backend_open("", backend);
  };
  SetVariable("DAVIT_PLUGIN_PATH", Install("a", "shim"));
  EXPECT_EQ(Backend::open("shim:host:/a/b:80").info().default_device, 0U);
  EXPECT_EQ(address, "host:/a/b:80");
  EXPECT_EQ(Backend::open("shim:3").info().default_device, 3U);
  EXPECT_EQ(address, "");
  EXPECT_INVALID("there is no device 3", Device::open("shim:3"));
  EXPECT_INVALID("there is no device 1", Device::open(std::string(kShimPlugin) + ":1"));
  EXPECT_INVALID("too large", Backend::open("shim:99999999999"));
}

TEST_F(Loader, TheEnvironmentNamesTheBackendUnlessTheHostDoes) {
  SetVariable("DAVIT_BACKEND", kShimPlugin);
  EXPECT_EQ(Backend::open().info().path, kShimPlugin);
  EXPECT_EQ(Backend::open(kExamplePlugin).info().path, kExamplePlugin);
  SetVariable("DAVIT_BACKEND", "absent");
  EXPECT_FAILURE(kNotFound, "DAVIT_BACKEND: there is no backend \"absent\"", Backend::open());
}

TEST_F(Loader, ANamedBackendWithNoDeviceDoesNotFallBack) {
  table.device_count = [](DavitBackend, uint32_t*) {
    return PluginError(DAVIT_UNAVAILABLE, "shim: no driver");
  };
  const Backend backend = Backend::open(kShimPlugin);
  EXPECT_FAILURE(kUnavailable, "shim: no driver", Device::open(backend));
}

TEST_F(Loader, AutoSaysWhyItChose) {
  // Stands in for `null` in a build that lacks it.
  SetVariable("DAVIT_PLUGIN_PATH", Install("a", "null"));
  EXPECT_THAT(Backend::open("auto").info().choice, HasSubstr("cuda"));
  EXPECT_INVALID("auto takes no device", Backend::open("auto:1"));
}

TEST_F(Loader, FilesThatAreNoPluginAreNamed) {
  EXPECT_FAILURE(kNotFound, "/absent.so: cannot open", Backend::open(folder_ / "absent.so"));
  EXPECT_INVALID("is not a file", Backend::open(folder_));
  EXPECT_INVALID("text.so: is not a shared library", Backend::open(Save("text.so", "some text")));
  EXPECT_INVALID("empty.so: is not a shared library", Backend::open(Save("empty.so", "")));
  EXPECT_INVALID("does not export davit_plugin", Backend::open(kLibdavit));
}

TEST_F(Loader, ATruncatedLibraryIsAnErrorAtAnyLength) {
  const std::filesystem::path copy = folder_ / "cut.so";
  std::filesystem::copy_file(kExamplePlugin, copy);
  for (uintmax_t size = std::filesystem::file_size(copy) - 1; size >= 4; size = size * 2 / 3) {
    std::filesystem::resize_file(copy, size);
    EXPECT_INVALID("truncated", Backend::open(copy)) << size;
  }
}

TEST_F(Loader, AFaultyTableIsRefused) {
  table.queue_wait = nullptr;
  EXPECT_FAILURE(kFailedPrecondition, "lacks queue_wait", Open());
  table.size = offsetof(DavitApi, queue_read);
  EXPECT_FAILURE(kFailedPrecondition, "the required functions take", Open());
  table.abi_major = 2;
  EXPECT_FAILURE(kFailedPrecondition, "has ABI major 2, but this libdavit has ABI major 1", Open());
  *served = nullptr;
  EXPECT_FAILURE(kFailedPrecondition, "no table", Open());
}

TEST_F(Loader, ATableMayEndBeforeAnOptionalFunction) {
  table.dispatch = [](DavitDevice, const DavitDispatch*, uint32_t, uint32_t) {
    return PluginError(DAVIT_INTERNAL, "read past the table's end");
  };
  table.size = offsetof(DavitApi, dispatch);
  table.abi_minor = 9;
  const std::vector<float> one = {1};
  EXPECT_EQ(dispatch(Saxpy(Open()), SaxpyLaunch(1), {one, one})[0].to_vector<float>()[0], 3);
}

}  // namespace
}  // namespace davit::test

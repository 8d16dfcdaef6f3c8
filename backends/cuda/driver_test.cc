#include "backends/cuda/driver.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

namespace davit::cuda {
namespace {

using testing::HasSubstr;

// What OfferFunction pretends.
struct Offer {
  absl::string_view missing;
  CUresult initialized = CUDA_SUCCESS;
  int version = 11040;
} offer;

CUresult OfferFunction(const char* name, void** function, int version, cuuint64_t /*flags*/) {
  if (version > 11040) return CUDA_ERROR_INVALID_VALUE;
  const PFN_cuInit_v2000 init = [](unsigned) { return offer.initialized; };
  const PFN_cuDriverGetVersion_v2020 get_version = [](int* result) {
    *result = offer.version;
    return CUDA_SUCCESS;
  };
  // No other function is called.
  const bool asks_version = absl::string_view(name) == "cuDriverGetVersion";
  *function = asks_version ? reinterpret_cast<void*>(get_version) : reinterpret_cast<void*>(init);
  if (name == offer.missing) *function = nullptr;
  return CUDA_SUCCESS;
}

absl::StatusOr<Driver> BindOffer(Offer given) {
  offer = given;
  return BindDriver(OfferFunction, "/lib/libcuda.so.1");
}

std::string RefusalOf(const absl::StatusOr<Driver>& driver) {
  EXPECT_EQ(driver.status().code(), absl::StatusCode::kUnavailable);
  return std::string(driver.status().message());
}

TEST(CudaDriver, OneForCuda11Point4HasAllThatIsAskedFor) { EXPECT_TRUE(BindOffer({})->has_pools); }

TEST(CudaDriver, AMissingOptionalFunctionTurnsItsFeatureOff) {
  EXPECT_FALSE(BindOffer({.missing = "cuMemPoolTrimTo"})->has_pools);
}

TEST(CudaDriver, OneThatCannotServeSaysWhy) {
  EXPECT_THAT(RefusalOf(BindOffer({.missing = "cuLaunchKernel"})),
              HasSubstr("lacks cuLaunchKernel"));
  EXPECT_THAT(RefusalOf(BindOffer({.version = 11030})), HasSubstr("too old"));
  EXPECT_THAT(RefusalOf(BindOffer({.initialized = CUDA_ERROR_NO_DEVICE})), HasSubstr("no GPU"));
}

TEST(CudaDriver, AMissingLibrarySaysHowToGoOn) {
  EXPECT_EQ(RefusalOf(LoadDriver("libdavit_absent.so.1")),
            "cuda: libdavit_absent.so.1 was not found. Install the NVIDIA driver, or set "
            "DAVIT_BACKEND=null.");
}

TEST(CudaDriver, TheToolkitsStubIsNamed) {
  const std::string stub = DAVIT_CUDA_ROOT "/lib64/stubs/libcuda.so";
  if (!std::filesystem::exists(stub)) GTEST_SKIP() << stub << " is not installed";
  EXPECT_THAT(RefusalOf(LoadDriver(stub.c_str())), HasSubstr(stub + " is the CUDA Toolkit's stub"));
}

}  // namespace
}  // namespace davit::cuda

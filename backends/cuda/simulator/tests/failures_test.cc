// Each call of the workload fails in turn, those that close the device included.

#include <cstdint>
#include <optional>
#include <string>

#include "backends/cuda/simulator/tests/fixture.h"
#include "backends/cuda/simulator/tests/workload.h"

namespace davit::cuda::simulator {
namespace {

class EachCall : public Simulated, public testing::WithParamInterface<WorkloadPart> {
 protected:
  void SetUp() override {
    Simulated::SetUp();
    first_.Do([&] {
      StreamCreate(&stream_, CU_STREAM_NON_BLOCKING);
      MemAlloc(&memory_, kHostBytes);
    });
  }

  void TearDown() override {
    CtxSetCurrent(nullptr);
    first_.Do([&] {
      StreamDestroy(stream_);
      MemFree(memory_);
    });
    Simulated::TearDown();
  }

  // Davit then has none to push and pop, and so makes fewer calls.
  void MakeContextCurrent() const { CtxSetCurrent(first_.handle()); }

  void FailInTurn(Failure failure, Code code, const std::string& cause) {
    // What is done once in a process is then behind it.
    ASSERT_FALSE(RunOnce({.nth = UINT64_MAX}));
    const auto objects = LiveObjects();
    const int references = CountReferences();
    uint64_t errors = 0;
    for (; !HasFailure(); ++failure.nth) {
      const std::optional<Error> error = RunOnce(failure);
      if (FailedCall().empty() && !error) break;
      SCOPED_TRACE("call " + std::to_string(failure.nth) + ", " + FailedCall());
      if (error) {
        ++errors;
        const bool about_peer =
            std::string(error->what()).starts_with("the submission needs a lost");
        EXPECT_EQ(error->code(), about_peer ? Code::kFailedPrecondition : code) << error->what();
        EXPECT_THAT(error->what(), testing::HasSubstr("cuda: "));
        EXPECT_THAT(error->what(), testing::HasSubstr(cause));
      }
      EXPECT_FALSE(HasFailure()) << "this names the call";
      EXPECT_THAT(Violations(), testing::IsEmpty());
      EXPECT_EQ(LiveObjects(), objects);
      EXPECT_EQ(CountReferences(), references);
    }
    RecordProperty("calls", std::to_string(failure.nth - 1));
    EXPECT_GT(errors, 0U);
  }

 private:
  static int CountReferences() { return PrimaryContextReferences(0) + PrimaryContextReferences(1); }

  std::optional<Error> RunOnce(const Failure& failure) {
    CUcontext before = nullptr;
    CtxGetCurrent(&before);
    std::optional<Error> error;
    {
      const Device device = Device::open("cuda");
      const Pipeline add = AddPipeline(device);
      const Workplace place = {device, add, stream_, memory_};
      Fail(failure);
      try {
        GetParam().run(place);
      } catch (const Error& thrown) {
        error = thrown;
      }
      if (error && failure.error == CUDA_ERROR_UNKNOWN) {
        EXPECT_NO_THROW(GetParam().run(place)) << "the device is no worse for a passing error";
      }
    }
    Recover();
    CUcontext after = nullptr;
    CtxGetCurrent(&after);
    EXPECT_EQ(after, before);
    return error;
  }

  // Without these, the last release of a context would hide the leaks in it.
  const HostContext first_{0};
  const HostContext second_{1};
  CUstream stream_ = nullptr;
  CUdeviceptr memory_ = 0;
};

TEST_P(EachCall, MayFailOnce) {
  FailInTurn({.error = CUDA_ERROR_UNKNOWN}, Code::kInternal, "CUDA_ERROR_UNKNOWN");
}

TEST_P(EachCall, MayRunOutOfMemory) {
  MakeContextCurrent();
  FailInTurn({.error = CUDA_ERROR_OUT_OF_MEMORY}, Code::kResourceExhausted, "OUT_OF_MEMORY");
}

TEST_P(EachCall, MayMeetAFault) {
  MakeContextCurrent();
  FailInTurn({.error = CUDA_ERROR_ILLEGAL_ADDRESS, .kind = Failure::Kind::kFault}, Code::kAborted,
             "CUDA_ERROR_ILLEGAL_ADDRESS");
}

INSTANTIATE_TEST_SUITE_P(Workload, EachCall,
                         testing::ValuesIn(Workload().begin(), Workload().end()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace davit::cuda::simulator

// Drivers of other ages, other users of CUDA in the process, fork and exit.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/cuda/simulator/tests/fixture.h"
#include "backends/cuda/simulator/tests/workload.h"

namespace davit::cuda::simulator {
namespace {

using Loading = Simulated;
using Contexts = Simulated;

void ExpectAddWorks(const Pipeline& add) {
  const Words input = Rising(3);
  EXPECT_EQ(dispatch(add, Adding(1, 3), {input})[0].to_vector<uint32_t>(), Rising(3, 1));
}

void RunPortableWorkload(const Device& device) {
  const Pipeline add = AddPipeline(device);
  for (const WorkloadPart& part : Workload()) {
    if (part.portable) part.run({device, add});
  }
}

CUcontext CurrentContext() {
  CUcontext current = nullptr;
  EXPECT_EQ(CtxGetCurrent(&current), CUDA_SUCCESS);
  return current;
}

void ExpectInForkedChild(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_NO_THROW(body());
    EXPECT_THAT(Violations(), testing::IsEmpty());
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Loading, NeedsOnlyTheDriversVersionedName) {
  EXPECT_EQ(Device::open("cuda").info().name, "Simulated GPU 0");
  Dl_info library = {};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "cuInit"), &library), 0);
  const std::filesystem::path path = library.dli_fname;
  EXPECT_EQ(path.filename(), "libcuda.so.1");
  EXPECT_FALSE(std::filesystem::exists(path.parent_path() / "libcuda.so"));
}

TEST_F(Loading, OpeningTheBackendCallsNoDriver) {
  const Backend backend = Backend::open("cuda");
  EXPECT_THAT(CallCounts(), testing::IsEmpty());
}

TEST_F(Loading, AStubIsNamed) {
  InFreshProcess([] {
    Fail({.error = CUDA_ERROR_STUB_LIBRARY, .kind = Failure::Kind::kFromThenOn});
    ExpectError(Code::kUnavailable, "libcuda.so.1 is the CUDA Toolkit's stub",
                [] { Device::open("cuda"); });
  });
}

TEST_F(Loading, AMissingRequiredFunctionIsNamed) {
  InFreshProcess([] {
    Configure({.hidden = {"cuLaunchKernel"}});
    ExpectError(Code::kUnavailable, "lacks cuLaunchKernel", [] { Device::open("cuda"); });
  });
}

TEST_F(Loading, ADriverThatDoesNotStartSaysWhy) {
  InFreshProcess([] {
    Fail({.call = "cuInit", .error = CUDA_ERROR_NO_DEVICE});
    ExpectError(Code::kUnavailable, "no GPU", [] { Device::open("cuda"); });
  });
}

struct OptionalGroup {
  friend void PrintTo(const OptionalGroup& group, std::ostream* out) { *out << group.hidden; }

  const char* hidden;
  const char* unused;  // Another of the group.
};

class Lacking : public Simulated, public testing::WithParamInterface<OptionalGroup> {};

TEST_P(Lacking, AnOptionalFunctionTurnsItsGroupOffAndAllElseWorks) {
  InFreshProcess([] {
    Configure({.hidden = {GetParam().hidden}});
    {
      const Device device = Device::open("cuda");
      EXPECT_EQ(device.has(DAVIT_CAP_GRAPHS), GetParam().hidden != std::string("cuGraphLaunch"));
      RunPortableWorkload(device);
    }
    EXPECT_EQ(CallCount(GetParam().unused), 0U);
    EXPECT_THAT(LiveObjects(), testing::IsEmpty());
  });
}

INSTANTIATE_TEST_SUITE_P(Loading, Lacking,
                         testing::Values(OptionalGroup{"cuMemPoolTrimTo", "cuMemPoolCreate"},
                                         OptionalGroup{"cuGraphLaunch", "cuGraphCreate"},
                                         OptionalGroup{"cuLinkComplete", "cuLinkCreate"}),
                         testing::PrintToStringParamName());

TEST_F(Loading, TheOldestDriverGetsPtxThatItCanRead) {
  InFreshProcess([] {
    Configure({.driver_version = 11040, .architecture = 86});
    RunPortableWorkload(Device::open("cuda"));
    EXPECT_THAT(*Launches().at(0).ptx, testing::HasSubstr(".version 7.1\n.target sm_86"));
  });
}

TEST_F(Loading, AGpuNewerThanAnyKnownRunsPtxForTheNewestKnown) {
  Configure({.architecture = 150});
  const Device device = Device::open("cuda");
  EXPECT_EQ(device.info().architecture, "sm_150");
  ExpectAddWorks(AddPipeline(device));
  EXPECT_THAT(*Launches().at(0).ptx, testing::HasSubstr(".target sm_121"));
}

TEST_F(Loading, AGpuTooOldIsRefusedByName) {
  Configure({.architecture = 61});
  ExpectError(Code::kUnavailable, "Simulated GPU 0 is sm_61", [] { Device::open("cuda"); });
}

TEST_F(Loading, AForkBeforeUseWorksAndOneAfterUseIsRefused) {
  InFreshProcess([] {
    const Backend backend = Backend::open("cuda");
    ExpectInForkedChild([&] { ExpectAddWorks(AddPipeline(Device::open(backend))); });
    std::optional<Device> device = Device::open(backend);
    Pipeline add = AddPipeline(*device);
    Queue queue = device->create_queue();
    Buffer buffer = device->create_buffer(8);
    PreparedList list = device->prepare(CommandList().fill(buffer, uint8_t{1}));
    queue.submit(list);
    ExpectAddWorks(add);
    ExpectInForkedChild([&] {
      ExpectError(Code::kUnavailable, "forked", [&] { ExpectAddWorks(add); });
      ExpectError(Code::kUnavailable, "forked", [&] { queue.submit(list); });
      ExpectError(Code::kUnavailable, "forked", [&] { Device::open("cuda"); });
      const auto ended =
          std::tuple(std::move(add), std::move(queue), std::move(buffer), std::move(list));
      device.reset();
    });
    ExpectAddWorks(add);
  });
}

TEST_F(Loading, ObjectsMayOutliveTheDriverAtExit) {
  InFreshProcess([] {
    // Constructed before the driver starts, and so destroyed after it has shut down.
    static std::vector<std::shared_ptr<void>> kept;
    const auto keep = [](auto object) -> auto& {
      auto shared = std::make_shared<decltype(object)>(std::move(object));
      kept.push_back(shared);
      return *shared;
    };
    const Device& device = keep(Device::open("cuda"));
    const Pipeline& add = keep(AddPipeline(device));
    const Buffer& source = keep(device.create_buffer(12));
    const Buffer& result = keep(device.create_buffer(12, Memory::kHost));
    const Queue& queue = keep(device.create_queue());
    queue.submit(keep(device.prepare(CommandList().dispatch(add, Adding(1, 3), {source, result}))));
    keep(dispatch_async(add, Adding(1, 3), {Rising(3)})).wait();
  });
}

TEST_F(Loading, CallsAfterTheDriverHasShutDownFailAndDestructorsAreQuiet) {
  InFreshProcess([] {
    const Device device = Device::open("cuda");
    const Queue queue = device.create_queue();
    const Buffer buffer = device.create_buffer(4);
    queue.submit(CommandList().fill(buffer, uint8_t{0}));
    ShutDown();
    ExpectError(Code::kUnavailable, "DEINITIALIZED",
                [&] { queue.submit(CommandList().fill(buffer, uint8_t{0})); });
  });
}

TEST_F(Contexts, AThreadWithNoneWorksAndIsLeftWithNone) {
  const Device device = Device::open("cuda");
  std::thread([&] {
    EXPECT_NO_THROW(RunPortableWorkload(device));
    EXPECT_EQ(CurrentContext(), nullptr);
  }).join();
}

TEST_F(Contexts, AnotherUserOfThePrimaryOneSharesItAndKeepsIt) {
  const HostContext host;
  host.Do([&] {
    CUdeviceptr memory = 0;
    MemAlloc(&memory, 4);
    {
      const Device device = Device::open("cuda");
      device.create_queue().write(device.import_buffer(memory, 4), Words{42});
      CUcontext used = nullptr;
      StreamGetCtx(static_cast<CUstream>(device.create_queue().stream()), &used);
      EXPECT_EQ(used, host.handle());
    }
    EXPECT_EQ(CurrentContext(), host.handle());
    uint32_t word = 0;
    MemcpyDtoH(&word, memory, sizeof(word));
    EXPECT_EQ(word, 42U);
    MemFree(memory);
  });
}

TEST_F(Contexts, DavitsObjectsOutliveAnotherUsersReference) {
  InFreshProcess([] {
    std::optional<HostContext> host(std::in_place);
    const Pipeline add = AddPipeline(Device::open("cuda"));
    host.reset();
    ExpectAddWorks(add);
  });
}

TEST_F(Contexts, AForeignOneStaysCurrentAndItsStreamsAreRefused) {
  Init(0);
  CUcontext foreign = nullptr;
  ASSERT_EQ(CtxCreate(&foreign, 0, 0), CUDA_SUCCESS);
  CUstream stream = nullptr;
  StreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  {
    const Device device = Device::open("cuda");
    RunPortableWorkload(device);
    ExpectError(Code::kInvalidArgument, "context",
                [&] { device.create_queue({.stream = stream}); });
  }
  EXPECT_EQ(CurrentContext(), foreign);
  CtxDestroy(foreign);
  EXPECT_EQ(CurrentContext(), nullptr);
}

TEST_F(Contexts, AnImportedStreamOrdersDavitsWorkAfterTheHosts) {
  const HostContext host;
  host.Do([] {
    const Device device = Device::open("cuda");
    const Buffer buffer = device.create_buffer(4);
    const Queue queue = device.create_queue({.stream = nullptr});
    MemsetD32Async(buffer.address(), 42, 1, nullptr);
    EXPECT_EQ(queue.read<uint32_t>(buffer), Words{42});
  });
}

}  // namespace
}  // namespace davit::cuda::simulator

// What errors are like, and the rules that all descriptors follow.

#include <array>
#include <cstdint>
#include <string>

#include "conformance/contract/fixture.h"
#include "conformance/suite.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Errors = Contract;
using Descriptors = Contract;

TEST_F(Errors, OutliveWhatRaisedThem) {
  const DavitBufferDesc desc{.size = sizeof(desc), .bytes = UINT64_MAX};
  DavitBuffer buffer = nullptr;
  DavitError* error = api_.buffer_create(device_.handle(), &desc, &buffer);
  ASSERT_NE(error, nullptr);
  const std::string message = error->message;
  Reopen({});
  EXPECT_GE(error->size, sizeof(DavitError));
  EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] { check(error); }, {message}));
}

TEST_F(Errors, LeaveOutputArgumentsAsTheyWere) {
  const Buffer marker = device_.create_buffer(4);
  DavitBuffer buffer = marker.handle();
  const DavitBufferDesc desc{.size = sizeof(desc), .memory = 99, .bytes = 4};
  EXPECT_TRUE(Refused(api_.buffer_create(device_.handle(), &desc, &buffer)));
  EXPECT_EQ(buffer, marker.handle());

  const DavitCommand command{.size = sizeof(command), .kind = 99};
  const DavitSubmission submission{sizeof(submission), 1, sizeof(command), 0, &command, nullptr};
  DavitTicket ticket = 1234;
  EXPECT_TRUE(Refused(api_.queue_submit(queue_.handle(), &submission, &ticket)));
  EXPECT_EQ(ticket, 1234U);
}

TEST_F(Errors, ComeFromNullArguments) {
  const Buffer buffer = device_.create_buffer(4);
  const BufferRange range = buffer;
  const DavitBufferDesc desc{.size = sizeof(desc), .bytes = 4};
  DavitBuffer created = nullptr;
  DavitPipeline pipeline = nullptr;
  DavitTicket ticket = 0;
  EXPECT_TRUE(Refused(api_.backend_open(BackendUnderTest().c_str(), nullptr)));
  EXPECT_TRUE(Refused(api_.backend_info(device_.backend().handle(), nullptr)));
  EXPECT_TRUE(Refused(api_.buffer_create(nullptr, &desc, &created)));
  EXPECT_TRUE(Refused(api_.buffer_create(device_.handle(), nullptr, &created)));
  EXPECT_TRUE(Refused(api_.buffer_create(device_.handle(), &desc, nullptr)));
  EXPECT_TRUE(Refused(api_.pipeline_create(device_.handle(), nullptr, &pipeline)));
  EXPECT_TRUE(Refused(api_.queue_submit(queue_.handle(), nullptr, &ticket)));
  EXPECT_TRUE(Refused(api_.queue_write(queue_.handle(), &range, nullptr)));
  EXPECT_TRUE(Refused(api_.queue_read(queue_.handle(), &range, nullptr)));
  EXPECT_TRUE(Refused(api_.dispatch(device_.handle(), nullptr, 1, sizeof(DavitDispatch))));
}

TEST_F(Errors, ADeviceThatIsNotThereCannotBeOpened) {
  const uint32_t count = device_.backend().device_count();
  EXPECT_THROW(device_.backend().device_info(count), Error);
  EXPECT_THROW(Device::open(device_.backend(), {.ordinal = count}), Error);
}

TEST_F(Errors, DamagedSpirvIsRefusedAndTheDeviceGoesOn) {
  Need(DAVIT_CAP_SPIRV);
  const Bytes code = KernelNamed("affine").code();
  for (const uint64_t size : {uint64_t{0}, uint64_t{20}, code.size / 8 * 4, code.size - 1}) {
    const DavitKernel kernel{sizeof(kernel), DAVIT_FORMAT_SPIRV, {code.data, size}, "cut.spv"};
    const DavitPipelineDesc desc{.size = sizeof(desc), .kernel = &kernel};
    DavitPipeline pipeline = nullptr;
    EXPECT_TRUE(Refused([&] { check(api_.pipeline_create(device_.handle(), &desc, &pipeline)); },
                        {"cut.spv"}));
  }
  EXPECT_EQ(OutputOf(Build("affine"), AffineLaunch(1, 2, 1), {Words{3}}), Words{7});
}

TEST_F(Errors, AnEntryPointOrAConstantThatIsNotThereIsNamed) {
  Need(DAVIT_CAP_SPIRV);
  try {
    Build("affine", {.entry_point = "elsewhere"});
    ADD_FAILURE() << "an entry point that the program lacks was accepted";
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "elsewhere", error.what());
  }
  const DavitSpecialization value{.id = 4321};
  const DavitKernel kernel{
      sizeof(kernel), DAVIT_FORMAT_SPIRV, KernelNamed("affine").code(), "", "", &value, 1};
  const DavitPipelineDesc desc{.size = sizeof(desc), .kernel = &kernel};
  DavitPipeline pipeline = nullptr;
  EXPECT_TRUE(
      Refused([&] { check(api_.pipeline_create(device_.handle(), &desc, &pipeline)); }, {"4321"}));
}

TEST_F(Descriptors, AWriterFillsNoMoreThanTheirSize) {
  DavitDeviceInfo info{};
  info.size = offsetof(DavitDeviceInfo, max_buffer_bytes);
  info.max_buffer_bytes = 12345;
  check(api_.device_info(device_.backend().handle(), DAVIT_DEFAULT_DEVICE, &info));
  EXPECT_EQ(info.name, device_.info().name);
  EXPECT_EQ(info.max_buffer_bytes, 12345U);
  EXPECT_EQ(info.subgroup_size, 0U);
}

TEST_F(Descriptors, AReaderTakesMissingFieldsAsZero) {
  const DavitBufferDesc desc{.size = offsetof(DavitBufferDesc, bytes), .bytes = UINT64_MAX};
  DavitBuffer buffer = nullptr;
  check(api_.buffer_create(device_.handle(), &desc, &buffer));
  EXPECT_EQ(Buffer(buffer).size(), 0U);
}

TEST_F(Descriptors, FromANewerHostAreReadByTheirStride) {
  struct Grown {
    DavitCommand command;
    std::array<uint64_t, 3> appended;
  };
  const Buffer buffer = Upload(Words(2));
  std::array<Grown, 2> grown{};
  for (uint64_t i = 0; i < 2; ++i) {
    grown.at(i).command = {.size = sizeof(Grown),
                           .kind = DAVIT_COMMAND_FILL,
                           .pattern_bytes = 4,
                           .pattern = 5 + i,
                           .target = buffer.range(4 * i, 4)};
  }
  const DavitSubmission submission{sizeof(submission), 2, sizeof(Grown), 0, &grown[0].command};
  DavitTicket ticket = 0;
  check(api_.queue_submit(queue_.handle(), &submission, &ticket));
  EXPECT_EQ(Download(buffer), (Words{5, 6}));
}

TEST_F(Descriptors, CountersAreWrittenUpToTheCapacityGiven) {
  std::array<DavitCounter, 2> counters = {{{nullptr, 0}, {nullptr, 77}}};
  uint32_t count = 0;
  check(api_.device_counters(device_.handle(), counters.data(), 1, &count));
  EXPECT_EQ(count, device_.counters().size());
  EXPECT_EQ(counters[1].name, nullptr);
  EXPECT_EQ(counters[1].value, 77U);
}

}  // namespace
}  // namespace davit::conformance

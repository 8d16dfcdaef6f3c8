#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iterator>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"
#include "driver_api/testing/trace_fixture.h"

namespace davit::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Trace : public TraceTest {
 protected:
  static void SubmitFill(const std::string& label) {
    const Device device = Open();
    const Buffer buffer = device.create_buffer(4);
    device.create_queue().run(CommandList().fill(buffer, 1).set_label(label));
  }

  // The one file in the folder that is not trace.json.
  std::filesystem::path OtherFile() const {
    std::vector<std::filesystem::path> others;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      if (entry.path().filename() != "trace.json") others.push_back(entry.path());
    }
    EXPECT_THAT(others, SizeIs(1));
    return others.at(0);
  }

  // Gives the shim a clock with a period of 2.5 ns, on which a fill takes a tick for each byte.
  static void AddClock() {
    capabilities.insert(capabilities.end(), {DAVIT_CAP_TIMESTAMPS, DAVIT_CAP_HOST_MEMORY});
    device_info.timestamp_period_ns = 2.5;
    table.buffer_info = [](DavitBuffer buffer, DavitBufferInfo* info) -> DavitError* {
      info->host_pointer = BytesOf(buffer);
      return nullptr;
    };
    table.queue_submit = [](DavitQueue queue, const DavitSubmission* work, DavitTicket* ticket) {
      static uint64_t ticks = (uint64_t{1} << 62) + 1;
      for (uint32_t index = 0; index < work->command_count; ++index) {
        const DavitBufferRange& target = work->commands[index].target;
        if (work->commands[index].kind == DAVIT_COMMAND_TIMESTAMP) {
          std::memcpy(BytesOf(target.buffer) + target.offset, &ticks, sizeof(ticks));
        } else {
          ticks += target.size;
        }
      }
      return example.queue_submit(queue, work, ticket);
    };
  }

 private:
  // The example plugin's buffer is its size, and then its bytes.
  static std::byte* BytesOf(DavitBuffer buffer) {
    return reinterpret_cast<std::byte*>(buffer) + sizeof(uint64_t);
  }
};

class TraceOnNull : public TraceTest {
 protected:
  void SetUp() override {
    if (!HAS_NULL_BACKEND) GTEST_SKIP() << "the null backend is not built";
  }

  static Pipeline Increment(const Device& device) {
    return device.create_pipeline(Program::from_source(R"(
      layout(local_size_x = 4) in;
      layout(binding = 0) buffer B { uint values[]; };
      void main() { values[gl_GlobalInvocationID.x] += 1; })",
                                                       "increment.comp"));
  }
};

TEST_F(Trace, EachCallIsASpanWithItsLabelAndSizes) {
  RunHost([] {
    const Device device = Open();
    const Pipeline pipeline = Saxpy(device);
    const Buffer buffer = device.create_buffer(32);
    const Queue queue = device.create_queue({.label = "main"});
    queue.write(buffer, std::vector<float>(8));
    CommandList commands;
    commands.dispatch(pipeline, SaxpyLaunch(8), {buffer, buffer});
    const Ticket ticket = queue.submit(commands);
    EXPECT_TRUE(ticket.is_complete());
    ticket.wait();
    queue.submit(commands.fill(buffer, 0));
    queue.submit(commands.set_label("step"));
    PreparedList list = device.prepare(commands.set_label("frame"));
    queue.submit(list.set_launch(0, SaxpyLaunch(4)));
    queue.read<float>(buffer.range(0, 12));
  });
  EXPECT_THAT(Names("queue_submit"), ElementsAre("saxpy", "saxpy and 1 more", "step", "frame"));
  const TraceEvent submit = All("queue_submit").at(0);
  EXPECT_EQ(submit.details.dump(), R"({"commands":1,"grid":[2,1,1],"kernel":"saxpy",)"
                                   R"("queue":"main","ticket":1,"workgroup":[4,1,1]})");
  EXPECT_EQ(submit.track, submit.process);
  EXPECT_LE(submit.end, Only("queue_wait").start) << "a poll leaves no span";
  EXPECT_EQ(Only("pipeline_create").name, "pipeline_create: saxpy");
  EXPECT_EQ(Only("list_prepare").name, "list_prepare: frame");
  EXPECT_EQ(Only("list_update").name, "list_update: frame");
  EXPECT_EQ(Only("buffer_create").details.dump(), R"({"bytes":32,"memory":"device"})");
  EXPECT_EQ(Only("queue_write").Detail("bytes"), "32");
  EXPECT_EQ(Only("queue_read").Detail("bytes"), "12");
  EXPECT_THAT(All("device.submission"), IsEmpty()) << "the device has no timestamps";
}

TEST_F(Trace, BatchesTasksAndCallbacksAreOnTheirThreads) {
  RunHost([] {
    const Device device = Open();
    const Pipeline pipeline = Saxpy(device);
    const std::vector<float> x = {1, 2};
    dispatch(pipeline, SaxpyLaunch(2), {x, x});
    dispatch({{.pipeline = &pipeline, .launch = SaxpyLaunch(2), .inputs = {x, x}, .label = "a"},
              {.pipeline = &pipeline, .launch = SaxpyLaunch(2), .inputs = {x, x}}});
    dispatch_async({{&pipeline, SaxpyLaunch(2), {x, x}, {}, "later"}}).then([&](const Error*) {
      device.create_buffer(4);
    });
  });
  ASSERT_THAT(Names("dispatch"), ElementsAre("saxpy", "a and 1 more"));
  EXPECT_EQ(All("dispatch")[0].Detail("input_bytes"), "16");
  EXPECT_EQ(All("dispatch")[0].Detail("output_bytes"), "8");
  ASSERT_THAT(Names("batch_item"), ElementsAre("a", "saxpy"));
  EXPECT_TRUE(All("dispatch")[1].Contains(All("batch_item")[1]));
  EXPECT_EQ(Only("task_start").name, "task_start: later");
  EXPECT_EQ(Only("task").name, "later");
  EXPECT_EQ(NameOfTrack(Only("task")), "davit-worker");
  EXPECT_TRUE(Only("callback").Contains(Only("buffer_create")));
  EXPECT_EQ(Only("callback").track, Only("buffer_create").track);
}

TEST_F(Trace, AFailureHasItsMessage) {
  RunHost([] {
    const Queue queue = Open().create_queue();
    EXPECT_INVALID("ticket 7", Ticket(queue.handle(), 7).wait());
  });
  const TraceEvent wait = Only("queue_wait");
  EXPECT_EQ(wait.name, "queue_wait (failed)");
  EXPECT_THAT(wait.Detail("error"), HasSubstr("ticket 7 has not been submitted"));
  EXPECT_EQ(wait.Detail("code"), "\"INVALID_ARGUMENT\"");
}

TEST_F(Trace, AnyLabelIsSafe) {
  RunHost([] {
    SubmitFill("\"}],\\ \n\x01 %s é€😀");
    SubmitFill("\xff|\xc0\x80|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x82");
    SubmitFill(std::string(1'000'000, 'x'));
  });
  EXPECT_THAT(Names("queue_submit"), ElementsAre("\"}],\\ \n\x01 %s é€😀", "�|��|���|����|��",
                                                 std::string(2000, 'x') + "..."));
}

TEST_F(Trace, AKilledHostLeavesAllThatItDid) {
  ASSERT_EXIT(BeHost([] {
                for (int round = 0; round < 20; ++round) SubmitFill("before");
                raise(SIGKILL);
              }),
              ::testing::KilledBySignal(SIGKILL), "");
  Load(folder_ / "trace.json");
  EXPECT_THAT(All("queue_submit"), SizeIs(20));
}

TEST_F(Trace, AnEarlierTraceIsReplaced) {
  Save("trace.json", std::string(100'000, '!'));
  RunHost([] { SubmitFill("new"); });
  EXPECT_THAT(Names("queue_submit"), ElementsAre("new"));
}

TEST_F(Trace, APathThatCannotBeWrittenIsAnError) {
  RunHost([&] {
    SetVariable("DAVIT_TRACE", folder_ / "absent" / "trace.json");
    EXPECT_FAILURE(kFailedPrecondition, "absent/trace.json: No such file", Open());
    EXPECT_FAILURE(kFailedPrecondition, "DAVIT_TRACE", Program::from_source("void main() {}"));
    SetVariable("DAVIT_TRACE", folder_);
    EXPECT_FAILURE(kFailedPrecondition, "Is a directory", Open());
    ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
    SetVariable("DAVIT_TRACE", folder_ / "pipe");
    EXPECT_FAILURE(kFailedPrecondition, "cannot write", Open());
    SetVariable("DAVIT_TRACE", "");
    SubmitFill("untraced");
  });
  EXPECT_THAT(events_, IsEmpty());
}

TEST_F(Trace, AFileThatCannotGrowEndsTheTraceWithOneWarning) {
  RunHost(
      [] {
        signal(SIGXFSZ, SIG_IGN);
        const rlimit limit = {.rlim_cur = 5000, .rlim_max = 5000};
        ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
        for (int round = 0; round < 20; ++round) SubmitFill("fill");
      },
      ::testing::MatchesRegex("davit: warning: [^\n]*File too large. The trace ends here.\n"));
  EXPECT_THAT(All("queue_submit"), SizeIs(::testing::AllOf(::testing::Gt(0U), ::testing::Lt(20U))));
}

TEST_F(Trace, TheProcessIdCanBeInTheName) {
  RunHost([&] {
    SetVariable("DAVIT_TRACE", folder_ / "100%%-%p.json");
    SubmitFill("mine");
  });
  Load(OtherFile());
  EXPECT_EQ(OtherFile().filename(),
            "100%-" + std::to_string(Only("queue_submit").process) + ".json");
}

TEST_F(Trace, AFileThatAnotherProcessIsWritingIsLeftAlone) {
  const std::string theirs = Save("trace.json", "[]");
  RunHost(
      [&] {
        ASSERT_EQ(flock(open(theirs.c_str(), O_RDONLY), LOCK_EX), 0);
        SubmitFill("mine");
      },
      HasSubstr("belongs to another process"));
  EXPECT_THAT(events_, IsEmpty());
  Load(OtherFile());
  EXPECT_EQ(OtherFile().filename(),
            "trace." + std::to_string(Only("queue_submit").process) + ".json");
}

TEST_F(Trace, AForkedChildHasAFileOfItsOwn) {
  RunHost(
      [] {
        AddClock();
        const Device device = Open();
        const Queue queue = device.create_queue();
        const Buffer buffer = device.create_buffer(4);
        queue.submit(CommandList().fill(buffer, 1).set_label("before"));
        if (fork() == 0) {
          SubmitFill("child");
          queue.run(CommandList().fill(buffer, 1).set_label("inherited"));
          _exit(0);
        }
        wait(nullptr);
        SubmitFill("after");
      },
      HasSubstr("belongs to another process"));
  EXPECT_THAT(Names("queue_submit"), ElementsAre("before", "after"));
  const int64_t parent = Only("process_name").process;
  Load(OtherFile());
  EXPECT_THAT(Names("queue_submit"), ElementsAre("child", "inherited"));
  EXPECT_THAT(Names("device.submission"), ElementsAre("child"));
  EXPECT_NE(All("queue_submit").at(0).track, parent);
}

TEST_F(Trace, StartsNoThread) {
  RunHost([] {
    const auto threads = [] {
      return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    const auto before = threads();
    AddClock();
    SubmitFill("alone");
    EXPECT_EQ(threads(), before);
  });
  EXPECT_THAT(Names("device.submission"), ElementsAre("alone"));
}

TEST_F(Trace, DeviceTimeIsTheDevicesOwnAndIsWrittenAtExit) {
  RunHost([] {
    AddClock();
    const Device device = Open();
    const Buffer buffer = device.create_buffer(400);
    const Queue queue = device.create_queue();
    queue.submit(CommandList().fill(buffer, 0).fill(buffer.range(0, 8), 0));
    std::exit(0);
  });
  const std::vector<TraceEvent> fills = All("device.fill");
  ASSERT_THAT(fills, SizeIs(2));
  EXPECT_EQ(fills[0].end - fills[0].start, 1000);
  EXPECT_EQ(fills[1].end - fills[0].end, 20);
  EXPECT_GE(fills[0].start, Only("queue_submit").start);
  EXPECT_LE(fills[0].start, Only("queue_submit").end);
}

TEST_F(Trace, AReplayByThePluginIsOneSlice) {
  RunHost([] {
    AddClock();
    AcceptLists();
    const Device device = Open();
    const Pipeline pipeline = Saxpy(device);
    const Buffer buffer = device.create_buffer(4);
    const Queue queue = device.create_queue();
    CommandList commands;
    commands.fill(buffer, 0).dispatch(pipeline, SaxpyLaunch(1), {buffer, buffer});
    queue.run(device.prepare(commands));
    const PreparedList frame = device.prepare(commands.set_label("frame"));
    queue.run(CommandList().fill(buffer, 0).replay(frame));
  });
  EXPECT_THAT(Names("device.replay"), ElementsAre("saxpy and 1 more", "frame"));
  EXPECT_THAT(Names("queue_submit"), ElementsAre("saxpy and 1 more", "frame and 1 more"));
  EXPECT_EQ(All("device.replay").at(0).Detail("list_commands"), "2");
}

TEST_F(Trace, ABacklogLosesDetailRatherThanWaitOrGrow) {
  RunHost([] {
    static uint32_t ended = 0;
    AddClock();
    table.queue_wait = [](DavitQueue, DavitTicket, uint64_t timeout_ns,
                          uint32_t* complete) -> DavitError* {
      EXPECT_TRUE(timeout_ns == 0 || ended);
      *complete = ended;
      return nullptr;
    };
    const Device device = Open();
    const Buffer buffer = device.create_buffer(8);
    const Queue queue = device.create_queue();
    const auto submit = [&](const char* label, int count, uint64_t bytes) {
      CommandList commands;
      for (int index = 0; index < count; ++index) commands.fill(buffer.range(0, bytes), 0);
      queue.submit(commands.set_label(label));
    };
    submit("too long", 16384, 4);
    submit("fills the ring", 16381, 4);
    submit("no room", 1, 4);
    ended = 1;
    submit("wraps round", 3, 8);
  });
  ASSERT_THAT(Names("device.submission"), ElementsAre("too long", "fills the ring", "wraps round"));
  EXPECT_EQ(All("device.submission")[0].end - All("device.submission")[0].start, 163840);
  EXPECT_THAT(All("queue_submit")[0].Detail("device_time"), HasSubstr("only of the whole"));
  EXPECT_THAT(All("queue_submit")[2].Detail("device_time"), HasSubstr("unfinished"));
  std::map<int64_t, int> by_duration;
  for (const TraceEvent& fill : All("device.fill")) ++by_duration[fill.end - fill.start];
  EXPECT_EQ(by_duration, (std::map<int64_t, int>{{10, 16381}, {20, 3}}));
}

TEST_F(Trace, AQueueWorksThoughItsTrackCannotBeMade) {
  RunHost(
      [] {
        AddClock();
        table.buffer_info = [](DavitBuffer, DavitBufferInfo*) {
          return PluginError(DAVIT_RESOURCE_EXHAUSTED, "shim: nothing to pin");
        };
        SubmitFill("untimed");
      },
      HasSubstr("queue 1 has no track: shim: nothing to pin"));
  EXPECT_THAT(Names("queue_submit"), ElementsAre("untimed"));
}

TEST_F(Trace, NvtxRangesAreNamedByLabelOrElseByKernel) {
  if (std::string(kNvtxRecorder).empty()) GTEST_SKIP() << "NVTX's headers were not found";
  RunHost(
      [&] {
        SetVariable("DAVIT_TRACE", "");
        SetVariable("NVTX_INJECTION64_PATH", kNvtxRecorder);
        const Device device = Open();
        const Pipeline pipeline = Saxpy(device);
        const Queue queue = device.create_queue();
        const std::vector<float> x = {1};
        dispatch(pipeline, SaxpyLaunch(1), {x, x});
        const Dispatch item{
            .pipeline = &pipeline, .launch = SaxpyLaunch(1), .inputs = {x, x}, .label = "a"};
        dispatch({item, item});
        queue.run(CommandList().set_label("step"));
        EXPECT_INVALID("null", check(davit_queue_notify(queue.handle(), 0, nullptr, nullptr)));
      },
      HasSubstr("<davit:pipeline_create|<davit:pipeline_create: saxpy|>><davit:queue_create|>"
                "<davit:saxpy|><davit:a and 1 more|[davit:a][davit:a]><davit:step|>"
                "<davit:queue_wait|>[davit:queue_notify failed: `callback` is null]"));
  EXPECT_THAT(events_, IsEmpty());
}

TEST_F(TraceOnNull, AQueuesTrackHasEachCommandBetweenItsSubmissionAndItsWait) {
  RunHost([] {
    const Device device = Device::open("null");
    const Pipeline pipeline = Increment(device);
    const Buffer buffer = device.create_buffer(64);
    const Queue queue = device.create_queue({.label = "compute"});
    CommandList commands;
    commands.fill(buffer, 5).dispatch(pipeline, {.element_count = 8}, {buffer});
    commands.copy(buffer.range(0, 32), buffer.range(32, 32)).set_label("step");
    const Ticket first = queue.submit(commands);
    first.wait();
    const Ticket second = queue.submit(device.prepare(commands.set_label("frame")));
    second.wait();
    EXPECT_EQ(first.ticket, 1U);
    EXPECT_EQ(second.ticket, 2U);
    EXPECT_THAT(queue.read<int>(buffer), Each(6));
    EXPECT_EQ(device.counters().at("submissions"), 2U);
    EXPECT_EQ(device.counters().at("kernel_launches"), 2U);
  });
  EXPECT_EQ(Only("program_create").name, "program_create: increment.comp");
  const std::vector<TraceEvent> wholes = All("device.submission");
  ASSERT_THAT(Names("device.submission"), ElementsAre("step", "frame"));
  EXPECT_EQ(NameOfTrack(wholes[0]), "compute on CPU");
  for (size_t index = 0; index < wholes.size(); ++index) {
    EXPECT_GE(wholes[index].start, All("queue_submit").at(index).start);
    EXPECT_LE(wholes[index].end, All("queue_wait").at(index).end);
    EXPECT_EQ(wholes[index].Detail("ticket"), std::to_string(index + 1));
  }
  const TraceEvent kernel = All("device.dispatch").at(0);
  EXPECT_EQ(kernel.name, "increment.comp");
  EXPECT_EQ(kernel.Detail("grid"), "[2,1,1]");
  EXPECT_GT(kernel.end, kernel.start);
  EXPECT_TRUE(wholes[0].Contains(kernel));
  EXPECT_EQ(All("device.fill").at(0).end, kernel.start);
  EXPECT_EQ(All("device.copy").at(0).start, kernel.end);
}

TEST_F(TraceOnNull, ThreadsThatShareAQueueLoseNoEvent) {
  static constexpr size_t kThreads = 8;
  static constexpr size_t kRounds = 40;
  RunHost([] {
    const Device device = Device::open("null");
    const Pipeline pipeline = Increment(device);
    const Buffer buffer = device.create_buffer(16);
    const Queue queue = device.create_queue();
    queue.write(buffer, std::vector<uint32_t>(4));
    const auto work = [&] {
      for (size_t round = 0; round < kRounds; ++round) {
        const Ticket ticket =
            queue.submit(CommandList().dispatch(pipeline, {.element_count = 4}, {buffer}));
        if (round % 4 == 0) ticket.wait();
        if (round % 4 == 1) ticket.then([](const Error*) {});
      }
    };
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = std::jthread(work);
    threads.clear();
    EXPECT_THAT(queue.read<uint32_t>(buffer), Each(kThreads * kRounds));
  });
  std::map<int64_t, size_t> by_thread;
  for (const TraceEvent& submit : All("queue_submit")) ++by_thread[submit.track];
  EXPECT_THAT(by_thread, SizeIs(kThreads));
  EXPECT_THAT(by_thread, Each(::testing::Pair(::testing::_, kRounds)));
  EXPECT_THAT(All("callback"), SizeIs(kThreads * kRounds / 4));
  const std::vector<TraceEvent> wholes = All("device.submission");
  ASSERT_THAT(wholes, SizeIs(kThreads * kRounds));
  for (size_t index = 1; index < wholes.size(); ++index) {
    EXPECT_EQ(wholes[index].Detail("ticket"), std::to_string(index + 1));
    EXPECT_GE(wholes[index].start, wholes[index - 1].end);
  }
}

}  // namespace
}  // namespace davit::test

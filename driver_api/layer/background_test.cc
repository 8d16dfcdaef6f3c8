// What libdavit does on threads of its own: tasks, callbacks, and releasing imported memory.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

using ::testing::ElementsAre;

class Background : public ShimTest {
 protected:
  enum class Work { kRunning, kEnded, kFaulted };

  // Until `End`, tickets are incomplete and dispatches block.
  static void HoldWork() {
    work = Work::kRunning;
    dispatches = 0;
    table.queue_wait = [](DavitQueue, DavitTicket, uint64_t timeout_ns, uint32_t* complete) {
      if (timeout_ns != 0) work.wait(Work::kRunning);
      const Work now = work;
      *complete = now == Work::kEnded ? 1 : 0;
      return ErrorOf(now);
    };
    table.dispatch = [](DavitDevice, const DavitDispatch*, uint32_t, uint32_t) {
      ++dispatches;
      work.wait(Work::kRunning);
      return ErrorOf(work);
    };
  }

  static void End(Work how) {
    work = how;
    work.notify_all();
  }

  static Future<Outputs> StartSaxpy(const Pipeline& pipeline) {
    return dispatch_async(pipeline, SaxpyLaunch(1), {std::vector{1.0F}, std::vector{1.0F}});
  }

  static Callback Record(std::vector<std::string>& outcomes) {
    return [&](const Error* error) { outcomes.emplace_back(error ? error->what() : "ended"); };
  }

  static inline std::atomic<Work> work;
  static inline std::atomic<int> dispatches;

 private:
  static DavitError* ErrorOf(Work state) {
    return state == Work::kFaulted ? PluginError(DAVIT_ABORTED, "shim: faulted") : nullptr;
  }
};

TEST_F(Background, ALossReachesEveryCallbackOfAQueue) {
  HoldWork();
  std::vector<std::string> outcomes;
  {
    const Queue queue = Open().create_queue();
    const Ticket ticket = queue.submit(CommandList());
    ticket.then(Record(outcomes));
    queue.submit(CommandList()).then(Record(outcomes));
    End(Work::kFaulted);
    EXPECT_FAILURE(kAborted, "faulted", ticket.wait());
    ticket.then(Record(outcomes));
  }
  EXPECT_EQ(outcomes, std::vector<std::string>(3, "shim: faulted"));
}

TEST_F(Background, ATaskInLineNeverReachesALostDevice) {
  HoldWork();
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device, SaxpyPlan().set_role("y", Role::kPersistent));
  const Buffer state = device.create_buffer(4);
  const auto start = [&] {
    return dispatch_async(pipeline, SaxpyLaunch(1), {std::vector{1.0F}}, {state});
  };
  std::vector<std::string> outcomes;
  {
    const Future<Outputs> first = start();
    const Future<Outputs> second = start();
    second.then(Record(outcomes));
    End(Work::kFaulted);
    EXPECT_FAILURE(kAborted, "faulted", second.wait());
    EXPECT_FAILURE(kAborted, "faulted", first.wait());
    second.then(Record(outcomes));
  }
  EXPECT_THAT(outcomes, ElementsAre("shim: faulted", "shim: faulted"));
  EXPECT_EQ(dispatches, 1);
  EXPECT_FAILURE(kAborted, "faulted", start().wait());
}

TEST_F(Background, AStaleTaskIsAnError) {
  const Device device = Open();
  DavitTask task = nullptr;
  check(davit_task_start(device.handle(), nullptr, 0, sizeof(DavitDispatch), &task));
  check(davit_task_destroy(task));
  uint32_t complete = 7;
  const auto never = [](void*, const DavitError*) { ADD_FAILURE(); };
  EXPECT_INVALID("task handle is stale", check(davit_task_wait(task, 0, &complete)));
  EXPECT_INVALID("task handle is stale", check(davit_task_notify(task, never, nullptr)));
  EXPECT_INVALID("task handle is stale", check(davit_task_destroy(task)));
  EXPECT_INVALID("a device handle was given in place of a task",
                 check(davit_task_destroy(reinterpret_cast<DavitTask>(device.handle()))));
  EXPECT_EQ(complete, 7U);
}

class Imports : public ShimTest {
 protected:
  // The plugin releases an import when it is destroyed, or if `defers`, leaves that to the test.
  Imports() {
    accepted.clear();
    defers = false;
    capabilities.push_back(DAVIT_CAP_INTEROP);
    table.queue_info = [](DavitQueue, DavitQueueInfo*) -> DavitError* { return nullptr; };
    table.buffer_info = [](DavitBuffer, DavitBufferInfo*) -> DavitError* { return nullptr; };
    table.buffer_create = [](DavitDevice device, const DavitBufferDesc* desc, DavitBuffer* buffer) {
      accepted.push_back(*desc);
      return example.buffer_create(device, desc, buffer);
    };
    table.buffer_destroy = [](DavitBuffer buffer) {
      if (!defers) accepted.back().release(accepted.back().release_context);
      return example.buffer_destroy(buffer);
    };
  }

  static Buffer Import(const Device& device, std::function<void()>& release, uint64_t bytes = 4) {
    const DavitBufferDesc desc = {
        .size = sizeof(desc),
        .bytes = bytes,
        .imported = 4096,
        .release = [](void* context) { (*static_cast<std::function<void()>*>(context))(); },
        .release_context = &release};
    DavitBuffer buffer = nullptr;
    check(davit_api()->buffer_create(device.handle(), &desc, &buffer));
    return Buffer(buffer);
  }

  static inline std::vector<DavitBufferDesc> accepted;
  static inline bool defers;
};

TEST_F(Imports, ReleaseIsNeverCalledWhenCreationFails) {
  int releases = 0;
  std::function<void()> release = [&] { ++releases; };
  EXPECT_FAILURE(kResourceExhausted, "limit", Import(Open(), release, uint64_t{1} << 40));
  Import(Open(), release);
  EXPECT_EQ(releases, 1);
  table.buffer_info = [](DavitBuffer, DavitBufferInfo*) {
    return PluginError(DAVIT_INTERNAL, "shim: after creation");
  };
  EXPECT_FAILURE(kInternal, "after creation", Import(Open(), release));
  table.buffer_create = [](DavitDevice, const DavitBufferDesc*, DavitBuffer*) {
    return PluginError(DAVIT_INVALID_ARGUMENT, "shim: not a device pointer");
  };
  EXPECT_INVALID("not a device pointer", Import(Open(), release));
  EXPECT_EQ(releases, 1);
}

TEST_F(Imports, ABurstOfReleasesTakesOneThreadThatIsNotThePlugins) {
  constexpr int kCount = 50;
  defers = true;
  const Device device = Open();
  // Static, since the last release may still be returning when the test ends.
  static std::atomic<int> left;
  static std::set<std::thread::id> threads;
  static std::function<void()> release = [] {
    left.wait(kCount + 1);
    threads.insert(std::this_thread::get_id());
    if (--left == 0) left.notify_all();
  };
  left = kCount + 1;
  threads.clear();
  for (int index = 0; index < kCount; ++index) Import(device, release);
  for (const DavitBufferDesc& desc : accepted) desc.release(desc.release_context);
  --left;
  left.notify_all();
  while (const int now = left) left.wait(now);
  EXPECT_THAT(threads, ElementsAre(::testing::Ne(std::this_thread::get_id())));
}

// Not under TSan, which allows no new thread after a fork.
class BackgroundProcess : public Background {
 protected:
  static bool PassesInChild(const std::function<void()>& body) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      EXPECT_NO_THROW(body());
      _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
  }
};

TEST_F(BackgroundProcess, AForkedChildRunsItsOwnCallbacksAndNoneOfItsParents) {
  HoldWork();
  std::vector<std::string> outcomes;
  {
    const Queue queue = Open().create_queue();
    const Ticket ticket = queue.submit(CommandList());
    ticket.then(Record(outcomes));
    EXPECT_TRUE(PassesInChild([&] {
      End(Work::kFaulted);
      std::vector<std::string> own;
      ticket.then(Record(own));
      check(davit_api()->queue_destroy(queue.handle()));
      EXPECT_THAT(own, ElementsAre("shim: faulted"));
      EXPECT_TRUE(outcomes.empty());
    }));
    End(Work::kEnded);
  }
  EXPECT_THAT(outcomes, ElementsAre("ended"));
}

TEST_F(BackgroundProcess, AForkedChildRunsItsOwnTasksAndIsToldOfItsParents) {
  HoldWork();
  const Pipeline pipeline = Saxpy(Open());
  End(Work::kEnded);
  const Future<Outputs> ended = StartSaxpy(pipeline);
  ended.wait();
  work = Work::kRunning;
  Future<Outputs> running = StartSaxpy(pipeline);
  EXPECT_TRUE(PassesInChild([&] {
    work = Work::kEnded;
    EXPECT_TRUE(ended.is_complete());
    EXPECT_FAILURE(kFailedPrecondition, "before a fork", running.wait());
    EXPECT_FAILURE(kFailedPrecondition, "before a fork", running.then([](const Error*) {}));
    running = StartSaxpy(pipeline);
    running.wait();
  }));
  End(Work::kEnded);
  running.wait();
}

TEST_F(BackgroundProcess, AHostCanExitWithTasksAndCallbacksPending) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto host = [&] {
    std::filesystem::remove(folder_);
    HoldWork();
    const Device device = Open();
    const Queue queue = device.create_queue();
    const Future<Outputs> task = StartSaxpy(Saxpy(device));
    task.then([](const Error*) { std::abort(); });
    queue.submit(CommandList()).then([](const Error*) { std::abort(); });
    std::exit(3);
  };
  EXPECT_EXIT(host(), ::testing::ExitedWithCode(3), ::testing::IsEmpty());
}

}  // namespace
}  // namespace davit::test

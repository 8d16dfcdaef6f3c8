#include "backends/common/pipeline_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/notification.h"

namespace davit::backend {
namespace {

class EmptyExecutable final : public Executable {
 public:
  bool deterministic() const override { return true; }
};

std::shared_ptr<Executable> RestoreNothing(const Program& /*program*/) { return nullptr; }

PipelineCache::Result CompileEmpty(const Program& /*program*/) {
  return std::make_shared<EmptyExecutable>();
}

// Owns what a Program points to.
struct Source {
  Program program() const {
    return {.kernel = {.format = DAVIT_FORMAT_SPIRV,
                       .code = {.data = code.data(), .size = code.size()},
                       .name = name.c_str(),
                       .entry_point = entry_point.c_str(),
                       .specializations = &constant,
                       .specialization_count = 1},
            .plan = {.bindings = &binding, .binding_count = 1, .binding_stride = sizeof(binding)},
            .flags = flags};
  }

  std::string code = "code";
  std::string name = "a.comp";
  std::string entry_point = "main";
  DavitSpecialization constant = {.id = 1, .bits = 2};
  DavitBinding binding = {.size = sizeof(DavitBinding), .role = DAVIT_ROLE_INPUT};
  uint32_t flags = 0;
};

TEST(PipelineKey, CoversAllThatCodeDependsOn) {
  const std::vector<std::function<void(Source&)>> changes = {
      [](Source&) {},
      [](Source& source) { source.code = "codf"; },
      [](Source& source) { source.entry_point = "other"; },
      [](Source& source) { source = {.code = "codem", .entry_point = "ain"}; },
      [](Source& source) { source.constant.id = 2; },
      [](Source& source) { source.constant.bits = 3; },
      [](Source& source) { source.binding.role = DAVIT_ROLE_SHARED; },
      [](Source& source) { source.binding.binding = 1; },
      [](Source& source) { source.binding.element_count = 8; },
      [](Source& source) { source.flags = DAVIT_PIPELINE_UNCHECKED; },
      [](Source& source) { source.flags = DAVIT_PIPELINE_FAST_MATH; },
  };
  absl::flat_hash_set<Fingerprint> keys = {PipelineKey(Source().program(), "sm_80")};
  for (const auto& change : changes) {
    Source source;
    change(source);
    keys.insert(PipelineKey(source.program(), "sm_90"));
  }
  EXPECT_EQ(keys.size(), changes.size() + 1);
}

TEST(PipelineCache, OneProgramUnderTwoNamesCompilesOnce) {
  PipelineCache cache(4, "target");
  Source renamed = {.name = "b.comp"};
  renamed.binding.origin = "b.comp:3";
  const auto first = cache.GetOrCompile(Source().program(), RestoreNothing, CompileEmpty);
  const auto second = cache.GetOrCompile(renamed.program(), RestoreNothing, CompileEmpty);
  EXPECT_EQ(*first, *second);
  EXPECT_EQ(cache.compiles(), 1U);
  EXPECT_EQ(cache.hits(), 1U);
}

TEST(PipelineCache, EvictsTheLeastRecentlyUsed) {
  PipelineCache cache(2, "target");
  for (const char* code : {"a", "b", "a", "c", "a"}) {
    ASSERT_TRUE(
        cache.GetOrCompile(Source{.code = code}.program(), RestoreNothing, CompileEmpty).ok());
  }
  EXPECT_EQ(cache.compiles(), 3U);
  ASSERT_TRUE(cache.GetOrCompile(Source{.code = "b"}.program(), RestoreNothing, CompileEmpty).ok());
  EXPECT_EQ(cache.compiles(), 4U);
}

TEST(PipelineCache, AFailureIsNeitherKeptNorCounted) {
  PipelineCache cache(2, "target");
  const auto fail = [](const Program&) -> PipelineCache::Result {
    return absl::InternalError("no");
  };
  EXPECT_EQ(cache.GetOrCompile(Source().program(), RestoreNothing, fail).status().message(), "no");
  EXPECT_TRUE(cache.GetOrCompile(Source().program(), RestoreNothing, CompileEmpty).ok());
  EXPECT_EQ(cache.compiles(), 1U);
  EXPECT_EQ(cache.hits(), 0U);
}

TEST(PipelineCache, AKeyCompilesOnceHoweverManyThreadsAsk) {
  constexpr int kThreads = 8;
  PipelineCache cache(2, "target");
  std::atomic<int> started = 0;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&] {
      ++started;
      const auto compile = [&](const Program& program) {
        while (started < kThreads) std::this_thread::yield();
        return CompileEmpty(program);
      };
      EXPECT_TRUE(cache.GetOrCompile(Source().program(), RestoreNothing, compile).ok());
    });
  }
  threads.clear();
  EXPECT_EQ(cache.compiles(), 1U);
  EXPECT_EQ(cache.hits(), kThreads - 1U);
}

TEST(PipelineCache, OneCompileDoesNotHoldUpAnother) {
  PipelineCache cache(2, "target");
  absl::Notification slow_started;
  absl::Notification quick_ended;
  const auto slow = [&](const Program& program) {
    slow_started.Notify();
    quick_ended.WaitForNotification();
    return CompileEmpty(program);
  };
  const std::jthread thread([&] {
    EXPECT_TRUE(cache.GetOrCompile(Source{.code = "slow"}.program(), RestoreNothing, slow).ok());
  });
  slow_started.WaitForNotification();
  EXPECT_TRUE(
      cache.GetOrCompile(Source{.code = "quick"}.program(), RestoreNothing, CompileEmpty).ok());
  quick_ended.Notify();
}

}  // namespace
}  // namespace davit::backend

// For tests of tracing, which a process can turn on but not off: each runs its host in a new one.

#ifndef DAVIT_DRIVER_API_TESTING_TRACE_FIXTURE_H_
#define DAVIT_DRIVER_API_TESTING_TRACE_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "driver_api/testing/fixture.h"

namespace davit::test {

struct TraceEvent {
  bool Contains(const TraceEvent& inner) const { return start <= inner.start && inner.end <= end; }
  // As JSON.
  std::string Detail(const char* key) const { return details.value(key, nlohmann::json()).dump(); }

  std::string name;
  std::string category;  // For a name of a track or a process, "thread_name" or "process_name".
  int64_t process = 0;
  int64_t track = 0;
  int64_t start = 0;  // In nanoseconds.
  int64_t end = 0;
  nlohmann::json details;
};

class TraceTest : public ShimTest {
 protected:
  // The host's process makes a fixture too, and takes this one's folder.
  TraceTest() {
    if (const char* shared = std::getenv("DAVIT_TEST_FOLDER")) {
      std::filesystem::remove(folder_);
      folder_ = shared;
    }
    SetVariable("DAVIT_TEST_FOLDER", folder_);
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  [[noreturn]] void BeHost(const std::function<void()>& host) {
    SetVariable("DAVIT_TRACE", folder_ / "trace.json");
    host();
    std::exit(HasFailure() ? 1 : 0);
  }

  // Once in a test. `errors` is for all of standard error.
  void RunHost(const std::function<void()>& host,
               const ::testing::Matcher<const std::string&>& errors = ::testing::IsEmpty()) {
    ASSERT_EXIT(BeHost(host), ::testing::ExitedWithCode(0), errors);
    Load(folder_ / "trace.json");
  }

  // Throws unless the file is JSON, in UTF-8.
  void Load(const std::filesystem::path& path) {
    events_.clear();
    if (!std::filesystem::exists(path)) return;
    std::ifstream file(path);
    for (const nlohmann::json& each : nlohmann::json::parse(file)) {
      const auto time = [&](const char* key) { return std::llround(each.value(key, 0.0) * 1000); };
      const bool is_name = each.at("ph") == "M";
      events_.push_back({.name = (is_name ? each.at("args") : each).at("name").get<std::string>(),
                         .category = each.at(is_name ? "name" : "cat").get<std::string>(),
                         .process = each.at("pid").get<int64_t>(),
                         .track = each.at("tid").get<int64_t>(),
                         .start = time("ts"),
                         .end = time("ts") + time("dur"),
                         .details = each.at("args")});
    }
  }

  std::vector<TraceEvent> All(const std::string& category) const {
    std::vector<TraceEvent> found;
    for (const TraceEvent& event : events_) {
      if (event.category == category) found.push_back(event);
    }
    return found;
  }

  TraceEvent Only(const std::string& category) const {
    const std::vector<TraceEvent> found = All(category);
    EXPECT_EQ(found.size(), 1U) << category;
    return found.at(0);
  }

  std::vector<std::string> Names(const std::string& category) const {
    std::vector<std::string> names;
    for (const TraceEvent& event : All(category)) names.push_back(event.name);
    return names;
  }

  std::string NameOfTrack(const TraceEvent& event) const {
    for (const TraceEvent& name : All("thread_name")) {
      if (name.track == event.track) return name.name;
    }
    return "";
  }

  std::vector<TraceEvent> events_;
};

}  // namespace davit::test

#endif  // DAVIT_DRIVER_API_TESTING_TRACE_FIXTURE_H_

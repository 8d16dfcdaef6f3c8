#include "hosts/vulkan_icd/work/replay_cache.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <set>
#include <vector>

#include "davit/davit.hpp"
#include "hosts/vulkan_icd/work/command_stream.h"

namespace davit::icd {
namespace {

class Replays : public testing::Test {
 protected:
  static constexpr uint64_t kWords = 4096;

  // Sets the words at these places to one.
  CommandStream Marking(std::initializer_list<uint64_t> places) const {
    CommandStream stream;
    for (const uint64_t place : places) stream.AddFill(words_.range(4 * place, 4), 1);
    return stream;
  }

  std::set<uint64_t> MarkedBy(DavitList list) const {
    queue_.run(CommandList().fill(words_, 0U));
    const DavitCommand replay = {
        .size = sizeof(DavitCommand), .kind = DAVIT_COMMAND_REPLAY, .list = list};
    const DavitSubmission submission = {.size = sizeof(DavitSubmission),
                                        .command_count = 1,
                                        .command_stride = sizeof(DavitCommand),
                                        .commands = &replay};
    DavitTicket ticket = 0;
    check(davit_api()->queue_submit(queue_.handle(), &submission, &ticket));
    const std::vector<uint32_t> words = queue_.read<uint32_t>(words_);
    std::set<uint64_t> marked;
    for (uint64_t place = 0; place < kWords; ++place) {
      if (words[place] != 0) marked.insert(place);
    }
    return marked;
  }

  const davit::Device device_ = davit::Device::open("null");
  const davit::Queue queue_ = device_.create_queue();
  const davit::Buffer words_ = device_.create_buffer(4 * kWords);
  ReplayCache cache_{device_};
};

TEST_F(Replays, ASubmissionGetsAListFromItsSecondSighting) {
  EXPECT_EQ(cache_.Find(Marking({0, 1})), nullptr);
  DavitList list = cache_.Find(Marking({0, 1}));
  EXPECT_THAT(MarkedBy(list), testing::ElementsAre(0, 1));
  EXPECT_EQ(cache_.Find(Marking({0, 1})), list);
  cache_.Forget(words_.handle());
  EXPECT_EQ(cache_.Find(Marking({0, 1})), nullptr);
}

TEST_F(Replays, ALoneDispatchGetsOneButNotALoneFill) {
  const davit::Pipeline pipeline =
      device_.create_pipeline(Program::from_source("#version 450\nvoid main() {}", "nothing.comp"));
  CommandStream dispatch;
  dispatch.Add({.kind = DAVIT_COMMAND_DISPATCH, .pipeline = pipeline.handle(), .grid = {1, 1, 1}},
               {});
  cache_.Find(dispatch);
  EXPECT_NE(cache_.Find(dispatch), nullptr);
  cache_.Find(Marking({0}));
  EXPECT_EQ(cache_.Find(Marking({0})), nullptr);
}

TEST_F(Replays, FewChangesArePatchedIntoOneListAndManyAreNot) {
  cache_.Find(Marking({0, 1, 2}));
  DavitList list = cache_.Find(Marking({0, 1, 3}));
  for (uint64_t place = 4; place < 8; ++place) {
    ASSERT_EQ(cache_.Find(Marking({0, 1, place})), list);
    EXPECT_THAT(MarkedBy(list), testing::ElementsAre(0, 1, place));
  }
  EXPECT_EQ(cache_.Find(Marking({0, 8, 9})), nullptr);
}

TEST_F(Replays, SimilarSubmissionsThatRepeatGetAListEach) {
  const auto round = [&] {
    std::vector<DavitList> lists;
    for (uint64_t layer = 2; layer < 600; ++layer)
      lists.push_back(cache_.Find(Marking({0, 1, layer})));
    return lists;
  };
  round();
  const std::vector<DavitList> lists = round();
  EXPECT_EQ(round(), lists);
  EXPECT_EQ(std::set(lists.begin(), lists.end()).size(), lists.size());
  EXPECT_THAT(MarkedBy(lists[5]), testing::ElementsAre(0, 1, 7));
}

TEST_F(Replays, WorkThatNeverRepeatsPushesOutOnlyWhatIsNotInUse) {
  cache_.Find(Marking({0, 1}));
  DavitList list = cache_.Find(Marking({0, 1}));
  for (uint64_t place = 2; place < 1100; ++place) {
    cache_.Find(Marking({place, place + 1}));
    if (place % 100 == 0) {
      EXPECT_EQ(cache_.Find(Marking({0, 1})), list);
    }
  }
  EXPECT_EQ(cache_.Find(Marking({2, 3})), nullptr);
}

}  // namespace
}  // namespace davit::icd
